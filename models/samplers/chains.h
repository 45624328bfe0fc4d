#pragma once

#include <lehr/ops/tensor.h>

#include <functional>

namespace lehr {

using OnProgress = std::function<void(int64_t done)>;

struct Diverged : Error {
  using Error::Error;
};

// Throws that if a value is not finite, or is beyond 10,000 in units in which the data has about unit
// variance.
void check_bounded(const Tensor& x, std::string_view when);

// Calls x = move(x, step) for each step from 0, and watches for divergence.
Tensor run_chains(Tensor x, int64_t steps, const std::function<Tensor(const Tensor&, int64_t)>& move,
                  const OnProgress& on_progress);

// A number as a tensor that can be an argument of a compiled function beside x.
Tensor scalar_beside(const Tensor& x, double value);

}  // namespace lehr
