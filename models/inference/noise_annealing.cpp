#include <lehr/models/inference/noise_annealing.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {
namespace {

double level_after(const std::vector<double>& levels, int64_t step) {
  return step + 1 < std::ssize(levels) ? levels[step + 1] : 0;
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
        // Neighbouring steps share a draw, which makes the variance of a Gaussian exact at any stable rate
        // (Leimkuhler and Matthews).
        const Tensor noise = normal_like(x, key.fold(index)) + normal_like(x, key.fold(index + 1));
        return x - drift * energy.at_noise(sigma).gradient(x) + sqrt(rate / 2) * noise;
      });
  const auto move = [&](const Tensor& x, int64_t i) {
    return step(x, scalar_beside(x, levels[i]), scalar_beside(x, level_after(levels, i)),
                full({}, static_cast<double>(i), DType::i64, x.device()));
  };
  return run_chains(std::move(start), std::ssize(levels), move, on_progress);
}

}  // namespace lehr
