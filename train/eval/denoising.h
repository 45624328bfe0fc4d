#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

inline constexpr std::array kUsualSigmas = {0.1, 0.2, 0.3, 0.5, 1.0};

struct DenoisingTrial {
  double sigma = 0;
  // In dB for a peak of 1, with results clipped as the model's units say: the mean over the examples.
  double psnr = 0;
  double loss = 0;  // the mean squared error over σ², without clipping
  // The first few examples, or the middle of large images, before and after.
  Tensor clean;
  Tensor noisy;
  Tensor denoised;
};

enum class Told : bool { nothing, sigma };

// Adds unclipped noise to examples as the model sees them, and takes it out as denoise_data does. Images
// may differ in size if the model allows that.
DenoisingTrial try_denoising(const Model& model, const Tensors& examples, double sigma, Told told,
                             const Key& key);

// Up to `most` examples for that: the first, and no more than 12 million values. Images
// stay whole if the model works on patches.
Tensors examples_to_denoise(const Dataset& data, int64_t most);

// The clean images, and under them a noisy and a denoised row for each trial.
Tensor denoising_picture(const std::vector<DenoisingTrial>& trials);

}  // namespace lehr
