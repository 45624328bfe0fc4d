#pragma once

#include <lehr/models/model.h>

namespace lehr {

// x − σ²∇E(x): the expected clean example, by Tweedie's formula.
Tensor denoising_jump(const Energy& energy, const Tensor& noisy, double sigma = kSigma0);

// In the user's units, apart from σ, which for a table is in deviations of each column. A multiscale model is
// blind and has no use for `sigma`. A single-scale one takes it in place of the level it was trained at. A
// noise-conditioned one estimates it unless it is given.
Tensor denoise(const Model& model, const Tensor& noisy, std::optional<double> sigma = std::nullopt);
// With a level for each example.
Tensor denoise(const Model& model, const Tensor& noisy, const Tensor& sigma);

// Refuses a model that training never showed any noise.
void check_can_denoise(const Model& model);

// Refuses a level that is not positive, or is far above all that a noise-conditioned model was trained on.
void check_noise_level(const Model& model, double sigma);

// 0 where an image is perfectly flat, as a border or a backing is, and otherwise 1.
Tensor may_be_noisy(const Tensor& batch);

// The level of the noise in those parts of each image, by a noise-conditioned model. A row of a table is too
// little to judge by, so all rows get one estimate.
Tensor estimate_noise(const Model& model, const Tensor& noisy);

}  // namespace lehr
