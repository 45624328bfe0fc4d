#pragma once

// Samplers for noise-conditioned energies. Given `levels`, one starts from examples with noise of the first,
// takes a step from each level to the next, and from the last to `end`.

#include <lehr/autodiff/random.h>
#include <lehr/models/samplers/sampler.h>

namespace lehr {

// From highest to lowest, evenly spaced in σ^(1/7) (Karras et al.).
std::vector<double> noise_schedule(double highest, double lowest, int64_t count);

// Langevin steps at the one level σ, each of which denoises and adds fresh noise. They draw examples towards
// the density at that level, to within λ/(λ + σ²) a step along a direction in which the data has variance λ.
Tensor settle(const Energy& energy, Tensor start, double sigma, int64_t steps, const Key& key);

// Heun's method for the probability-flow ODE dx/dσ = σ·∇E(x, σ): two gradients a step, and no randomness.
Tensor heun(const Energy& energy, Tensor start, const std::vector<double>& levels,
            const OnProgress& on_progress = {}, double end = 0);

// Langevin dynamics with steps in proportion to σ² (Song and Ermon), and one gradient a step. It also suits
// sums of energies, whose total weight is `strength`.
Tensor noise_langevin(const Energy& energy, Tensor start, const std::vector<double>& levels, const Key& key,
                      double strength = 1, const OnProgress& on_progress = {}, double end = 0);

// The same for a target, down to clean examples.
Tensor langevin_to_data(const Target& target, const Tensor& start, const std::vector<double>& levels,
                        const Key& key, const OnProgress& on_progress = {});

SamplerKind heun_sampler();
SamplerKind noise_langevin_sampler();

}  // namespace lehr
