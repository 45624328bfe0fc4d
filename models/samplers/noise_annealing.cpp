#include <lehr/models/samplers/noise_annealing.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {
namespace {

double level_after(const std::vector<double>& levels, int64_t step, double end) {
  return step + 1 < std::ssize(levels) ? levels[step + 1] : end;
}

// Neighbouring steps share a draw, which makes the variance of a Gaussian exact at any stable rate
// (Leimkuhler and Matthews).
Tensor langevin_noise(const Tensor& x, const Tensor& rate, const Key& key, const Tensor& step) {
  return sqrt(rate / 2) * (normal_like(x, key.fold(step)) + normal_like(x, key.fold(step + 1)));
}

Tensor index_beside(const Tensor& x, int64_t step) {
  return full({}, static_cast<double>(step), DType::i64, x.device());
}

// `descend` takes examples down some levels to an end. Its own last step to 0 is a denoising jump, which
// gives way to a draw where the target wants one.
Tensor down_to_data(const Target& target, const std::vector<double>& levels, const Key& key,
                    const std::function<Tensor(const std::vector<double>& levels, double end)>& descend) {
  const double last = levels.back();
  if (!target.draws_away(last)) return descend(levels, 0);
  return target.without_noise(target.at_any_level->at_noise(last), descend(levels, last),
                              last / std::sqrt(target.strength), key.fold(-1));
}

Samples by_noise_langevin(const Target& target, const Tensor& noise, const Key& key,
                          const Sampling& sampling) {
  const auto [lowest, highest] = target.trained;
  // Rows lag behind a level that the energy cannot see, so they spend half of their steps at the last.
  const Architecture& form = target.model.architecture;
  const bool lags = !form.noise_input && form.example.rank() == 1;
  std::vector<double> levels =
      noise_schedule(highest, lowest, lags ? ceil_div(*sampling.steps, 2) : *sampling.steps);
  levels.resize(*sampling.steps, lowest);
  return {langevin_to_data(target, target.gaussian_start(noise, highest), levels, key, sampling.on_progress)};
}

// The flow never forgets its start, and even the strongest noise does not hide an image's overall shape. So
// the start settles first, for long enough if all the data's variance lay along one direction.
Samples by_heun(const Target& target, const Tensor& noise, const Key& key, const Sampling& sampling) {
  const Energy& energy = *target.at_any_level;
  const double sigma = target.trained.highest;
  const double widest = static_cast<double>(noise.shape().without(0).product()) *
                        std::pow(target.model.architecture.deviation / sigma, 2);
  const auto steps =
      static_cast<int64_t>(std::min(std::round(2 + 2 * widest), static_cast<double>(*sampling.steps)));
  const Tensor start = settle(energy, target.gaussian_start(noise, sigma), sigma, steps, key);
  return {down_to_data(target, noise_schedule(sigma, target.trained.lowest, *sampling.steps), key,
                       [&](const auto& levels, double end) {
                         return heun(energy, start, levels, sampling.on_progress, end);
                       })};
}

std::string unless_it_has_levels(const Target& target) {
  return target.at_any_level ? "" : "needs models that were trained over a range of noise: use hmc or mala";
}

}  // namespace

std::vector<double> noise_schedule(double highest, double lowest, int64_t count) {
  constexpr double kPower = 7;
  std::vector<double> levels;
  for (int64_t i = 0; i < count; ++i) {
    const double position = static_cast<double>(i) / static_cast<double>(std::max<int64_t>(1, count - 1));
    levels.push_back(
        std::pow(std::lerp(std::pow(highest, 1 / kPower), std::pow(lowest, 1 / kPower), position), kPower));
  }
  return levels;
}

Tensor settle(const Energy& energy, Tensor start, double sigma, int64_t steps, const Key& key) {
  const auto step = compile([&](const Tensor& x, const Tensor& index) {
    const Tensor rate = scalar_beside(x, sigma * sigma);
    return x - rate * energy.at_noise(sigma).gradient(x) + langevin_noise(x, rate, key, index);
  });
  return run_chains(std::move(start), steps,
                    [&](const Tensor& x, int64_t i) { return step(x, index_beside(x, i)); }, {});
}

Tensor heun(const Energy& energy, Tensor start, const std::vector<double>& levels,
            const OnProgress& on_progress, double end) {
  const auto flow = compile(
      [&](const Tensor& x, const Tensor& sigma) { return sigma * energy.at_noise(sigma).gradient(x); });
  const auto move = [&](const Tensor& x, int64_t step) {
    const double next = level_after(levels, step, end);
    const double change = next - levels[step];
    const Tensor velocity = flow(x, scalar_beside(x, levels[step]));
    const Tensor guess = x + change * velocity;
    return next == 0 ? guess : x + change / 2 * (velocity + flow(guess, scalar_beside(x, next)));
  };
  return run_chains(std::move(start), std::ssize(levels), move, on_progress);
}

Tensor noise_langevin(const Energy& energy, Tensor start, const std::vector<double>& levels, const Key& key,
                      double strength, const OnProgress& on_progress, double end) {
  constexpr double kRelaxation = 0.5;  // the share of the way to the denoised example that a step drifts
  const auto step =
      compile([&](const Tensor& x, const Tensor& sigma, const Tensor& next, const Tensor& index) {
        const Tensor rate = kRelaxation * square(next) / strength;
        // Following the flow as well keeps the chains from lagging behind the level.
        const Tensor drift = rate + sigma * (sigma - next) / strength;
        return x - drift * energy.at_noise(sigma).gradient(x) + langevin_noise(x, rate, key, index);
      });
  const auto move = [&](const Tensor& x, int64_t i) {
    return step(x, scalar_beside(x, levels[i]), scalar_beside(x, level_after(levels, i, end)),
                index_beside(x, i));
  };
  return run_chains(std::move(start), std::ssize(levels), move, on_progress);
}

Tensor langevin_to_data(const Target& target, const Tensor& start, const std::vector<double>& levels,
                        const Key& key, const OnProgress& on_progress) {
  return down_to_data(target, levels, key, [&](const auto& some, double end) {
    return noise_langevin(*target.at_any_level, start, some, key, target.strength, on_progress, end);
  });
}

SamplerKind noise_langevin_sampler() {
  return {"noise-langevin",    "Langevin dynamics, annealed over noise level", by_noise_langevin, 200, 1,
          unless_it_has_levels};
}

SamplerKind heun_sampler() {
  const auto objection = [](const Target& target) -> std::string {
    const Architecture& form = target.model.architecture;
    if (!target.at_any_level) return unless_it_has_levels(target);
    if (target.is_altered)
      return "follows the noise of one model at temperature 1: use noise-langevin or hmc";
    if (form.noise_input || form.example.rank() == 3) return "";
    return "needs the noise level, which this model is not told and cannot see in a row: use noise-langevin";
  };
  return {"heun", "Heun's method for the probability-flow ODE", by_heun, 18, 2, objection};
}

}  // namespace lehr
