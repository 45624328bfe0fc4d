#include <lehr/models/inference/noise_annealing.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {
namespace {

double level_after(const std::vector<double>& levels, int64_t step) {
  return step + 1 < std::ssize(levels) ? levels[step + 1] : 0;
}

// Neighbouring steps share a draw, which makes the variance of a Gaussian exact at any stable rate
// (Leimkuhler and Matthews).
Tensor jolt(const Tensor& x, const Tensor& rate, const Key& key, const Tensor& step) {
  return sqrt(rate / 2) * (normal_like(x, key.fold(step)) + normal_like(x, key.fold(step + 1)));
}

Tensor index_beside(const Tensor& x, int64_t step) {
  return full({}, static_cast<double>(step), DType::i64, x.device());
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
    return x - rate * energy.at_noise(sigma).gradient(x) + jolt(x, rate, key, index);
  });
  return run_chains(std::move(start), steps,
                    [&](const Tensor& x, int64_t i) { return step(x, index_beside(x, i)); }, {});
}

Tensor heun(const Energy& energy, Tensor start, const std::vector<double>& levels,
            const OnProgress& on_progress) {
  const auto flow = compile(
      [&](const Tensor& x, const Tensor& sigma) { return sigma * energy.at_noise(sigma).gradient(x); });
  const auto move = [&](const Tensor& x, int64_t step) {
    const double next = level_after(levels, step);
    const double change = next - levels[step];
    const Tensor slope = flow(x, scalar_beside(x, levels[step]));
    const Tensor guess = x + change * slope;
    return next == 0 ? guess : x + change / 2 * (slope + flow(guess, scalar_beside(x, next)));
  };
  return run_chains(std::move(start), std::ssize(levels), move, on_progress);
}

Tensor noise_langevin(const Energy& energy, Tensor start, const std::vector<double>& levels, const Key& key,
                      double strength, const OnProgress& on_progress) {
  constexpr double kRelaxation = 0.5;  // the share of the way to the denoised example that a step drifts
  const auto step =
      compile([&](const Tensor& x, const Tensor& sigma, const Tensor& next, const Tensor& index) {
        const Tensor rate = kRelaxation * square(next) / strength;
        // Following the flow as well keeps the chains from lagging behind the level.
        const Tensor drift = rate + sigma * (sigma - next) / strength;
        return x - drift * energy.at_noise(sigma).gradient(x) + jolt(x, rate, key, index);
      });
  const auto move = [&](const Tensor& x, int64_t i) {
    return step(x, scalar_beside(x, levels[i]), scalar_beside(x, level_after(levels, i)), index_beside(x, i));
  };
  return run_chains(std::move(start), std::ssize(levels), move, on_progress);
}

}  // namespace lehr
