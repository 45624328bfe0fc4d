#include <lehr/models/samplers/langevin.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/denoise.h>

#include <cmath>

namespace lehr {
namespace {

Samples by_langevin(const Target& target, const Tensor& noise, const Key& key, const Sampling& sampling) {
  const Model& model = target.model;
  const double shorten = 1 / std::sqrt(std::max(1.0, target.strength));
  std::vector<double> temperatures = annealing_schedule(*sampling.steps);
  if (*target.jump == 0) {
    for (double& temperature : temperatures) temperature = std::clamp(temperature / 10, 1.0, 4.0);
    return {langevin(target.density, target.gaussian_start(noise),
                     shorten * model.architecture.deviation / 10, temperatures, key, sampling.on_progress)};
  }
  // Chains stay within the noise that the model has seen: at temperature T they hold σ₀√T of it.
  const double widest = std::min(1.0, target.trained.highest);
  for (double& temperature : temperatures) temperature = std::min(temperature, std::pow(widest / kSigma0, 2));
  // The schedule is made for an energy on the scale of σ₀.
  const Energy energy = *target.jump / (kSigma0 * kSigma0) * target.density;
  const Tensor start = (model.units.unit_range ? 0.5 : 0) + widest * noise;
  const Tensor cooled =
      langevin(energy, start, shorten * kLangevinStepSize, temperatures, key, sampling.on_progress);
  const Tensor jumped = compile(
      [&](const Tensor& y) { return denoising_jump((energy / target.strength).at_noise(0.0), y); })(cooled);
  check_bounded(jumped, "its last step");
  return {jumped};
}

}  // namespace

Tensor langevin_step(const Energy& energy, const Tensor& x, double step_size, const Tensor& temperature,
                     const Key& key) {
  return x - step_size * step_size / 2 * energy.at_noise(kSigma0 * sqrt(temperature)).gradient(x) +
         step_size * sqrt(temperature) * normal_like(x, key);
}

std::vector<double> annealing_schedule(int64_t steps) {
  constexpr double kHot = 100;
  constexpr double kHotSteps = 500;
  constexpr double kCoolingSteps = 2000;
  constexpr double kLastSteps = kAnnealingSteps - kHotSteps - kCoolingSteps;
  std::vector<double> temperatures;
  for (int64_t step = 1; step <= steps; ++step) {
    const double position = static_cast<double>(step * kAnnealingSteps) / static_cast<double>(steps);
    const double cooled = std::max(0.0, position - kHotSteps) / kCoolingSteps;
    temperatures.push_back(cooled <= 1 ? std::pow(kHot, 1 - cooled)
                                       : (kAnnealingSteps - position) / kLastSteps);
  }
  return temperatures;
}

Tensor langevin(const Energy& energy, Tensor start, double step_size, const std::vector<double>& temperatures,
                const Key& key, const OnProgress& on_progress) {
  const Generator generator(key);
  const auto step = compile([&](const Tensor& x, const Tensor& temperature) {
    return langevin_step(energy, x, step_size, temperature, generator.next());
  });
  const auto move = [&](const Tensor& x, int64_t i) { return step(x, scalar_beside(x, temperatures[i])); };
  return run_chains(std::move(start), std::ssize(temperatures), move, on_progress);
}

SamplerKind langevin_sampler() {
  const auto objection = [](const Target& target) {
    return target.jump ? ""
                       : "anneals over temperature, but this model is noise-conditioned: use noise-langevin";
  };
  return {"langevin",  "the paper's Langevin dynamics, annealed over temperature",
          by_langevin, kAnnealingSteps,
          1,           objection};
}

}  // namespace lehr
