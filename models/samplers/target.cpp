#include <lehr/models/samplers/target.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/models/samplers/chains.h>
#include <lehr/models/samplers/common_units.h>

#include <cmath>

namespace lehr {
namespace {

// Nothing in it depends on the experts' order.
Model common_model(const std::vector<Expert>& experts) {
  require(!experts.empty(), "there is no model to sample from");
  const auto moments = [](const Expert& expert) {
    const Architecture& data = expert.model.architecture;
    return std::tuple(data.deviation, data.mean, data.noise_input);
  };
  Model common = std::ranges::min_element(experts, {}, moments)->model;
  if (experts.size() == 1) return common;
  for (const Expert& expert : experts) {
    require(expert.model.example() == experts[0].model.example(),
            "models of examples of shape {} and {} cannot be composed", experts[0].model.example(),
            expert.model.example());
    common.units = narrowest(common.units, expert.model.units);
    if (expert.model.sampler != common.sampler) common.sampler.clear();
  }
  common.class_shares.clear();
  common.mixture = {};
  return common;
}

// One expert, seen from the common model's encoding.
struct Factor {
  Factor(const Expert& expert, const Model& common, bool alone, const std::string& label)
      : meaning(expert.model.parametrization), energy(expert.model.confined_energy()) {
    const Model& model = expert.model;
    if (!label.empty() && !model.architecture.classes.empty())
      energy = energy.of_class(model.label_of(label));
    if (alone || common.units.features.empty()) return;
    const Recoding recode(common.units, model.units);
    shrink = recode.largest_gain;
    energy = [own = energy, recode](const Tensor& x, const Condition& given) {
      return own(recode(x), given);
    };
  }

  std::optional<Energy> at_any_level() const {
    const std::optional<Energy> own = noise_conditioned(meaning, energy);
    if (!own) return std::nullopt;
    return [own = *own, range = training_noise(meaning), ratio = shrink](const Tensor& x, Condition given) {
      given.sigma = range.clamp(ratio * given.sigma_like(x));
      return own(x, given);
    };
  }

  Parametrization meaning;
  Energy energy;
  double shrink = 1;  // from the common levels of noise to its own
};

// In the user's units each expert's density has the warps' Jacobian as a factor, but the encoded product
// takes out only one. Noise blurs the rest away.
Energy spare_jacobians(const Units& units, double strength) {
  return [=](const Tensor& x, const Condition& given) {
    const Tensor energy = (1 - strength) * units.log_warp_jacobian(x);
    return given.sigma.defined() ? energy / (1 + square(cast(given.sigma, x.dtype()))) : energy;
  };
}

}  // namespace

Target::Target(const std::vector<Expert>& experts, const std::string& label, double temperature)
    : model(common_model(experts)), density(model.energy) {
  require(temperature > 0 && std::isfinite(temperature), "`temperature` must be a positive number, not {}",
          temperature);
  const auto has_classes = [](const Expert& expert) { return !expert.model.architecture.classes.empty(); };
  if (!label.empty() && std::ranges::none_of(experts, has_classes)) model.label_of(label);

  const bool alone = experts.size() == 1;
  double noise_precision = 0;
  for (const Expert& expert : experts) {
    const Factor factor(expert, model, alone, label);
    const bool first = &expert == experts.data();
    const double weight = expert.weight / temperature;
    const double shrink = factor.shrink;
    const auto least = [&](double so_far, double own) { return first ? own : std::min(so_far, own); };
    strength += weight;

    const Energy term = weight * negative_log_density(factor.meaning, factor.energy);
    density = first ? term : density + term;
    // The product's noise is the product of the experts'.
    if (weight != 0) noise_precision += weight * std::pow(shrink / density_noise(factor.meaning), 2);

    const NoiseRange range = resolved_noise(factor.meaning);
    trained = {least(trained.lowest, range.lowest / shrink), least(trained.highest, range.highest / shrink)};
    const std::optional<Energy> leveled =
        alone ? noise_conditioned(factor.meaning, factor.energy) : factor.at_any_level();
    if (!leveled || (!first && !at_any_level)) {
      at_any_level.reset();
    } else {
      at_any_level = first ? weight * *leveled : *at_any_level + weight * *leveled;
    }
    const std::optional<double> own_jump = blind_jump(factor.meaning);
    jump = own_jump && (first || jump) ? std::optional(least(jump.value_or(0), *own_jump / (shrink * shrink)))
                                       : std::nullopt;
  }
  require(strength > 0 && std::isfinite(strength), "the `weights` must add up to a positive number");
  noise = noise_precision > 0 ? 1 / std::sqrt(noise_precision) : 0;
  is_altered = !alone || strength != 1;
  const auto is_warped = [](const Feature& feature) { return feature.warp.width > 0; };
  if (strength == 1 || std::ranges::none_of(model.units.features, is_warped)) return;
  const Energy jacobians = spare_jacobians(model.units, strength);
  density = density + jacobians.at_noise(noise);
  if (at_any_level) at_any_level = *at_any_level + jacobians;
}

Target Target::transformed(const std::function<Energy(const Energy&)>& change) const {
  Target changed = *this;
  changed.density = change(density);
  if (at_any_level) changed.at_any_level = change(*at_any_level);
  return changed;
}

Tensor Target::gaussian_start(const Tensor& unit_noise, double sigma) const {
  const Architecture& data = model.architecture;
  return data.mean + std::hypot(data.deviation, sigma / std::sqrt(strength)) * unit_noise;
}

bool Target::starts_from_mixture() const {
  return model.mixture.defined() && !is_altered && !model.architecture.noise_input &&
         model.architecture.classes.empty();
}

bool Target::draws_away(double sigma) const {
  constexpr double kNegligible = 0.02;
  return model.architecture.example.rank() == 1 && sigma > kNegligible * model.architecture.deviation;
}

Tensor Target::without_noise(const Energy& energy, const Tensor& x, double sigma, const Key& key) const {
  if (sigma == 0) return x;
  Tensor clean = compile([&](const Tensor& y) {
    return draws_away(sigma) ? posterior_draw(energy, y, sigma, key) : denoising_jump(energy, y, sigma);
  })(x);
  check_bounded(clean, "its last step");
  return clean;
}

}  // namespace lehr
