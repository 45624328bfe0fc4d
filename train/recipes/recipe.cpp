#include <lehr/train/recipes/recipe.h>

#include <fmt/ranges.h>
#include <lehr/models/samplers/registry.h>
#include <lehr/train/optim/adam.h>
#include <lehr/train/optim/sgd.h>
#include <lehr/train/recipes/settings.h>

#include <cmath>

namespace lehr {

Architecture Recipe::architecture(const Shape& example) const {
  return {.name = model,
          .example = example,
          .width = width,
          .depth = depth,
          .options = values_of(find_energy(model).options, options),
          .noise_input = find_objective(loss).teaches == Teaches::each_level};
}

void Recipe::adopt(const Architecture& architecture) {
  model = architecture.name;
  width = architecture.width;
  depth = architecture.depth;
  for (const auto& [name, value] : architecture.options) options[name] = value;
  conditional = !architecture.classes.empty();
}

NoiseLevels Recipe::noise_levels() const {
  constexpr std::array<std::string_view, 3> kNames = {"geometric", "linear",
                                                      "log-normal"};  // in Spacing's order
  const auto* const name = std::ranges::find(kNames, spacing);
  require(name != kNames.end(), "unknown spacing '{}': choose from {}", spacing, fmt::join(kNames, ", "));
  return {sigma_min, sigma_max, static_cast<Spacing>(name - kNames.begin()), sigma_median, sigma_spread};
}

Parametrization Recipe::parametrization(const Shape& example) const {
  return find_objective(loss).parametrization(noise_levels(), example);
}

ObjectiveSettings Recipe::objective_settings(const Model& trained) const {
  return {trained.architecture, noise_levels(), batch, values_of(find_objective(loss).options, options),
          trained.support};
}

Optimizer Recipe::optimizer_for(const Parameters& parameters) const {
  if (optimizer == "sgd") return Sgd(parameters, momentum, {clip, average, decay()});
  require(optimizer == "adam" || optimizer == "adamw", "unknown optimizer '{}': choose adam, adamw or sgd",
          optimizer);
  require(optimizer == "adamw" || decay() == 0, "adam has no `weight-decay`: use `optimizer=adamw`");
  return Adam(parameters, {.beta1 = momentum, .clip = clip, .average = average, .weight_decay = decay()});
}

void Recipe::check() const {
  const auto check_range = [](const char* name, int64_t value, int64_t least, int64_t most) {
    require(value >= least && value <= most, "`{}` must be from {} to {}, not {}", name, least, most, value);
  };
  constexpr int64_t kMostSteps = 1'000'000'000'000;
  constexpr int64_t kMostExamples = 1 << 20;
  check_range("steps", steps, 1, kMostSteps);
  check_range("warmup", warmup, 0, kMostSteps);
  check_range("checkpoint-every", checkpoint_every, 0, kMostSteps);
  check_range("sample-every", sample_every, 0, kMostSteps);
  check_range("batch", batch, 1, kMostExamples);
  check_range("preview", preview, 0, kMostExamples);
  require(lr > 0 && std::isfinite(lr), "`lr` must be a positive number, not {}", lr);
  require(held_out >= 0 && held_out < 1, "`held-out` must be at least 0 and below 1, not {}", held_out);
  check_range("accumulate", accumulate, 1, kMostExamples);
  require(label_dropout > 0 && label_dropout < 1, "`label-dropout` must be between 0 and 1, not {}",
          label_dropout);
  noise_levels().check();
  if (!sampler.empty()) find_sampler(sampler);
  for (const auto& [name, value] : options) check_applies(*this, name, quoted_setting(name));
  require(find_objective(loss).teaches != Teaches::each_level || find_energy(model).offers("noise input"),
          "the loss {} needs an energy that is told the noise level, which {} is not: use `loss=mdsm`", loss,
          model);
}

}  // namespace lehr
