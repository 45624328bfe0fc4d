#pragma once

#include <lehr/ops/primitives.h>
#include <lehr/ops/tensor.h>

#include <functional>

namespace lehr {

// Computes a primitive now or, while compiling, adds it to the trace. The caller has checked the shapes.
Tensor evaluate(const Primitive& primitive, const Spec& result, std::span<const Tensor> inputs);

using Expression = std::function<Tensor(std::span<const Tensor>)>;

// Computes an expression of `inputs` alone as one program, which is remembered under `name`.
Tensor evaluate_fused(const Primitive& name, const Spec& result, std::span<const Tensor> inputs,
                      const Expression& expression);

// While one lives, it is shown each op that this thread computes eagerly.
struct OpObserver {
  using Observe = std::function<void(Op op, std::span<const Tensor> inputs, const Tensor& output)>;

  explicit OpObserver(Observe observe);
  ~OpObserver();
  OpObserver(const OpObserver&) = delete;
  OpObserver& operator=(const OpObserver&) = delete;
};

}  // namespace lehr
