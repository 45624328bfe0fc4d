#pragma once

#include <lehr/autodiff/random.h>
#include <lehr/models/energy.h>

namespace lehr {

// The loss of an energy on a batch of clean examples.
using Objective = std::function<Tensor(const Energy& energy, const Tensor& clean, const Key& key)>;

// Denoising score matching (Vincent) at one noise level.
Tensor dsm_loss(const Energy& energy, const Tensor& clean, double sigma, const Key& key);

// Multiscale denoising score matching (Li, Chen and Sommer). `sigma` holds one noise level per example.
Tensor mdsm_loss(const Energy& energy, const Tensor& clean, const Tensor& sigma, const Key& key);

enum class Spacing : bool { geometric, linear };

Objective dsm(double sigma);
// Spreads the levels over the batch. A batch of one draws its level afresh at each step.
Objective mdsm(double sigma_min, double sigma_max, Spacing spacing = Spacing::geometric);

}  // namespace lehr
