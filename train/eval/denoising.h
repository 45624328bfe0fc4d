#pragma once

#include <lehr/models/model.h>

namespace lehr {

// The mean over images of the peak signal-to-noise ratio in dB, for a peak of 1.
double psnr(const Tensor& images, const Tensor& clean);

struct DenoisingTrial {
  double sigma = 0;
  Tensor noisy;
  Tensor denoised;
  double psnr = 0;
};

// Adds unclipped noise of several strengths to images, and denoises them without telling the model how
// strong.
std::vector<DenoisingTrial> try_denoising(const Model& model, const Tensor& clean, const Key& key);

// The first few clean images, and under them a noisy and a denoised row for each trial.
Tensor denoising_picture(const Tensor& clean, const std::vector<DenoisingTrial>& trials);

}  // namespace lehr
