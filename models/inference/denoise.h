#pragma once

#include <lehr/models/model.h>

namespace lehr {

// x − σ²∇E(x): the expected clean example, by Tweedie's formula.
Tensor denoising_jump(const Energy& energy, const Tensor& noisy, double sigma = kSigma0);

// A draw of the clean example, where the jump gives its mean. The jump's Jacobian J gives the covariance,
// σ²J, so Gaussian data gets its variance back and data on a thin surface stays on it.
Tensor posterior_draw(const Energy& energy, const Tensor& noisy, double sigma, const Key& key);

// In the user's units, apart from σ, which for a table is in standard deviations of each column. Without
// `sigma`, a multiscale model judges the level by itself, a single-scale one assumes that of its training,
// and a noise-conditioned one estimates it.
Tensor denoise(const Model& model, const Tensor& noisy, std::optional<double> sigma = std::nullopt);
// With a level for each example.
Tensor denoise(const Model& model, const Tensor& noisy, const Tensor& sigma);
Tensor denoise_encoded(const Model& model, const Tensor& y, const Tensor& sigma);

// The given level, or the model's own, or nothing if it has to be estimated. Refuses a model that cannot
// denoise, and a level that it cannot use.
std::optional<double> level_to_denoise(const Model& model, std::optional<double> given);

// Refuses a level that is not positive, or is far above all that a noise-conditioned model was trained on.
void check_noise_level(const Model& model, double sigma);

// The size of the finest detail at each pixel, for a batch that is of large enough images to have any.
Tensor roughness(const Tensor& images);
bool has_roughness(const Tensor& batch);

// 0 where an image is perfectly flat, as a border or a backing is, and otherwise 1.
Tensor may_be_noisy(const Tensor& batch);

// The level of the noise in those parts of each image, by a noise-conditioned model. A row of a table is too
// little to judge by, so all rows get one estimate.
Tensor estimate_noise(const Model& model, const Tensor& noisy);

}  // namespace lehr
