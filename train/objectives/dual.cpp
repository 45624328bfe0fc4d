#include <lehr/train/objectives/dual.h>

#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {

Objective dual(const Parameters& state, const NoiseLevels& levels, double deviation) {
  constexpr int64_t kKnots = 16;
  constexpr double kRate = 0.2;
  levels.check();
  const Variable drift = state.add("drift", zeros({kKnots}));

  return [=](const Energy& energy, const Tensor& clean, const Key& key) {
    const Tensor sigma = levels.drawn_for(clean, key.fold(0));
    const Tensor level = per_example(sigma, clean);
    const Tensor noise = normal_like(clean, key);
    const Tensors gradients = grad([&](const Tensors& at) { return sum(energy(at[0], {at[1]})); },
                                   Tensors{clean + level * noise, sigma});
    const Over values = feature_axes(clean);
    const auto dimensions = static_cast<double>(clean.shape().without(0).product());

    const Tensor knots = NoiseRange{levels.lowest, levels.highest}.interpolation(sigma, kKnots);
    const Tensor in_space = mean(square(level * gradients[0] - noise), values);
    const Tensor in_level = sigma * gradients[1] / (2 * dimensions) + sum(knots * drift, 1) -
                            (1 - mean(square(noise), values)) / 2;
    drift.assign(drift -
                 kRate / whole_size(clean, key) * stop_gradient(sum(knots * unsqueeze(in_level, 1), 0)));
    return mean((1 + square(sigma / deviation)) * (in_space + square(in_level)));
  };
}

ObjectiveKind dual_objective() {
  const auto build = [](const ObjectiveSettings& settings, const Parameters& state) {
    return dual(state, settings.levels, settings.architecture.deviation);
  };
  return {.name = "dual",
          .summary = "dual score matching, whose energies are normalised log densities",
          .teaches = Teaches::each_level,
          .build = build,
          .normalises = true,
          .validation = "ncdsm"};
}

}  // namespace lehr
