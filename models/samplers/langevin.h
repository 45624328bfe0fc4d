#pragma once

#include <lehr/autodiff/random.h>
#include <lehr/models/samplers/sampler.h>

namespace lehr {

inline constexpr int64_t kAnnealingSteps = 2700;
inline constexpr double kLangevinStepSize = 0.02;

// x − (h²/2)·∇E(x) + h·√T·ε. An energy that takes a noise level is told σ₀√T, the noise in such chains.
Tensor langevin_step(const Energy& energy, const Tensor& x, double step_size, const Tensor& temperature,
                     const Key& key);

// The paper's temperatures, stretched to `steps`: a spell at 100, a geometric fall to 1, and a linear one to
// 0.
std::vector<double> annealing_schedule(int64_t steps = kAnnealingSteps);

// One step at each temperature. Throws if a chain diverges.
Tensor langevin(const Energy& energy, Tensor start, double step_size, const std::vector<double>& temperatures,
                const Key& key, const OnProgress& on_progress = {});

// The sampler of Li, Chen and Sommer. It ends cold, so its samples gather on the ridges of the density.
SamplerKind langevin_sampler();

}  // namespace lehr
