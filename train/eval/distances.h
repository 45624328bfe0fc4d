#pragma once

// Between two sets of feature vectors, each [N, D] with N at least 2.

#include <lehr/ops/tensor.h>

namespace lehr {

// The squared Fréchet distance between Gaussians with the sets' moments. It is biased upwards for small N.
double frechet_distance(const Tensor& a, const Tensor& b);

// The unbiased squared maximum mean discrepancy under the kernel (x·y/D + 1)³ (Bińkowski et al.), on the
// first 2,500 of each set.
double kernel_distance(const Tensor& a, const Tensor& b);

}  // namespace lehr
