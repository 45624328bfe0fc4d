#include <lehr/train/eval/calibration.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/impute.h>
#include <lehr/train/eval/held_out.h>

#include <cmath>

namespace lehr {
namespace {

// The multiple of σ∇E that is nearest to the noise ε is the one that score matching at that level would pick.
std::vector<double> measure_gains(const Model& model, const NoiseRange& range, const Dataset& data) {
  constexpr int64_t kLevels = 8;
  constexpr int64_t kEnoughValues = 1 << 13;
  const Tensor clean = encoded_examples(model, data, ceil_div(kEnoughValues, data.example().product()));
  const auto gain_at = compile(
      [&](const Tensor& x, const Tensor& noise, const Tensor& sigma) {
        const Tensor guess = sigma * model.energy.gradient(x + sigma * noise);
        return stack({sum(guess * noise), squared_norm(guess)}, 0);
      },
      kFrugal);
  std::vector<double> gains;
  for (const double sigma : range.levels(range.lowest < range.highest ? kLevels : 1)) {
    // Opposite noises cancel the part of the gradient that comes from the data.
    const Tensor noise = normal_like(clean, Key(gains.size()));
    const std::vector<double> sums =
        (gain_at(clean, noise, scalar(sigma)) + gain_at(clean, -noise, scalar(sigma))).values();
    gains.push_back(sums[0] / sums[1]);
  }
  // An energy that has hardly trained may not even point the right way.
  const auto is_usable = [](double gain) { return gain > 0 && std::isfinite(gain); };
  return std::ranges::all_of(gains, is_usable) ? gains : std::vector<double>();
}

}  // namespace

Tensor encoded_examples(const Model& model, const Dataset& data, int64_t count) {
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < count; ++i) indices.push_back(i * data.size() / count);
  const Key key = Key(count).fold(-1);
  return model.units.encode(with_gaps_drawn(model, data.batch(indices), key.fold(0)), key.fold(1));
}

Model calibrated(Model model, const Dataset& data) {
  if (auto* const multiscale = std::get_if<Multiscale>(&model.parametrization))
    multiscale->gains = measure_gains(model, multiscale->noise, data);
  return model;
}

}  // namespace lehr
