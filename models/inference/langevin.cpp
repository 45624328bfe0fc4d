#include <lehr/models/inference/langevin.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {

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

}  // namespace lehr
