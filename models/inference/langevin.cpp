#include <lehr/models/inference/langevin.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/denoise.h>

#include <cmath>

namespace lehr {
namespace {

void check_bounded(const Tensor& x, int64_t step) {
  constexpr double kFarthest = 1e4;  // in units in which the data has about unit spread
  const double farthest = x.size() > 0 ? max(abs(x)).item() : 0;
  require(farthest <= kFarthest,
          "the sampler diverged: by step {} a value had reached {:.3g}. Train the model longer, or with a "
          "higher --sigma-max",
          step, farthest);
}

}  // namespace

Tensor langevin_step(const Energy& energy, const Tensor& x, double step_size, const Tensor& temperature,
                     const Key& key) {
  return x - step_size * step_size / 2 * energy.gradient(x) +
         step_size * sqrt(temperature) * normal_like(x, key);
}

std::vector<double> annealing_schedule(int64_t steps) {
  constexpr double kHot = 100;
  constexpr double kHotSteps = 500;
  constexpr double kCoolingSteps = 2000;
  constexpr double kLastSteps = kAnnealingSteps - kHotSteps - kCoolingSteps;
  constexpr int64_t kMostSteps = 100'000'000;
  require(steps >= 0 && steps <= kMostSteps, "the number of steps must be from 0 to {}, not {}", kMostSteps,
          steps);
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
  constexpr int64_t kStepsBetweenChecks = 100;
  const Generator generator(key);
  const auto step = compile([&](const Tensor& x, const Tensor& temperature) {
    return langevin_step(energy, x, step_size, temperature, generator.next());
  });
  Tensor x = std::move(start);
  for (int64_t done = 1; done <= std::ssize(temperatures); ++done) {
    x = step(x, full({}, temperatures[done - 1], x.dtype(), x.device()));
    if (done % kStepsBetweenChecks == 0 || done == std::ssize(temperatures)) check_bounded(x, done);
    if (on_progress) on_progress(done);
  }
  return x;
}

Tensor sample(const Model& model, int64_t count, const Key& key, int64_t steps,
              const OnProgress& on_progress) {
  // The schedule is made for an energy on the scale of σ₀.
  const double rescale = std::pow(model.single_sigma.value_or(kSigma0) / kSigma0, 2);
  const Energy energy = [&](const Tensor& x) { return rescale * model.energy(x); };
  const Variables& weights = model.parameters.variables();
  const DType dtype = weights.empty() ? DType::f32 : weights[0].spec().dtype;
  const double middle = model.units.unit_range ? 0.5 : 0;

  // Chains stay within the noise that the model has seen: at temperature T they spread by σ₀√T.
  const double widest = std::min(1.0, model.highest_sigma.value_or(1));
  std::vector<double> temperatures = annealing_schedule(steps);
  for (double& temperature : temperatures) temperature = std::min(temperature, std::pow(widest / kSigma0, 2));

  const Tensor start =
      middle + widest * normal(model.architecture.example.inserted(0, count), key.fold(0), dtype);
  const Tensor cooled = langevin(energy, start, kLangevinStepSize, temperatures, key.fold(1), on_progress);
  const Tensor samples = compile([&](const Tensor& x) { return denoising_jump(energy, x); })(cooled);
  check_bounded(samples, steps);
  return model.units.decode(samples);
}

}  // namespace lehr
