#pragma once

#include <lehr/ops/tensor.h>

namespace lehr {

// A learning rate that rises linearly to its peak, and then falls along half a cosine.
struct CosineSchedule {
  double peak = 1e-3;
  int64_t warmup = 0;
  int64_t steps = 1;
  double last = 1e-6;

  // For the update that follows `done` earlier ones. It takes a tensor so that it can be compiled.
  Tensor operator()(const Tensor& done) const;
};

}  // namespace lehr
