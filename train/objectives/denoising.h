#pragma once

#include <lehr/train/objectives/objective.h>

namespace lehr {

// Denoising score matching (Vincent) at one noise level.
Tensor dsm_loss(const Energy& energy, const Tensor& clean, double sigma, const Key& key);

// Multiscale denoising score matching (Li, Chen and Sommer). `sigma` holds one noise level per example.
Tensor mdsm_loss(const Energy& energy, const Tensor& clean, const Tensor& sigma, const Key& key);

// Noise-conditioned denoising score matching (Song and Ermon). The weights (Karras et al.) make it 1 at every
// level for an energy that knows only the data's mean and standard deviation.
Tensor ncdsm_loss(const Energy& energy, const Tensor& clean, const Tensor& sigma, double deviation,
                  const Key& key);

Objective dsm(double sigma);
Objective mdsm(const NoiseLevels& levels);
Objective mdsm(double sigma_min, double sigma_max, Spacing spacing = Spacing::geometric);
Objective ncdsm(const NoiseLevels& levels, double deviation = 1);

}  // namespace lehr
