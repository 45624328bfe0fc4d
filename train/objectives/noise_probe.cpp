#include <lehr/train/objectives/noise_probe.h>

#include <lehr/autodiff/functions.h>

#include <cmath>
#include <numeric>

namespace lehr {
namespace {

// The number with the fewest digits that the measurement allows.
double rounded(double value, double tolerance) {
  for (double unit = std::pow(10, -std::floor(std::log10(value)));; unit *= 10) {
    const double candidate = std::round(value * unit) / unit;
    if (std::abs(candidate - value) <= tolerance * value) return candidate;
  }
}

}  // namespace

// The examples are zeros, so the energy gets noise alone, and they are large, so each shows its level.
NoiseRange noise_added_by(const Objective& objective, const Shape& example) {
  constexpr int64_t kBatch = 256;
  constexpr double kScatter = 0.04;
  std::vector<double> levels;
  const Energy probe = [&](const Tensor& y, const Condition& given) {
    const Tensor seen = given.sigma.defined() ? given.sigma : sqrt(mean(square(y), feature_axes(y)));
    std::ranges::copy_if(seen.values(), std::back_inserter(levels), [](double level) { return level > 0; });
    return squared_norm(y, feature_axes(y));
  };
  objective(probe, zeros(example.rank() == 3 ? Shape{kBatch, 96, 96, example[2]} : Shape{kBatch, 9216}),
            Key(0));
  require(!levels.empty(), "this objective adds no noise, so what it teaches is a density");

  const auto [lowest, highest] = std::ranges::minmax(levels);
  if (highest > (1 + 2 * kScatter) * lowest)
    return {rounded(lowest, kScatter / 2), rounded(highest, kScatter / 2)};
  const double level =
      rounded(std::reduce(levels.begin(), levels.end()) / static_cast<double>(levels.size()), 0.003);
  return {level, level};
}

}  // namespace lehr
