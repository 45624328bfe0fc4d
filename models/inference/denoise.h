#pragma once

#include <lehr/models/model.h>

namespace lehr {

// x − σ²∇E(x): the expected clean example, by Tweedie's formula.
Tensor denoising_jump(const Energy& energy, const Tensor& noisy, double sigma = kSigma0);

// In the user's units. A multiscale model is blind and has no use for `sigma`; a single-scale one takes it in
// place of the level it was trained at.
Tensor denoise(const Model& model, const Tensor& noisy, std::optional<double> sigma = std::nullopt);

}  // namespace lehr
