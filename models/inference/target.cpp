#include <lehr/models/inference/target.h>

#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {
namespace {

const Model& first_of(const std::vector<Expert>& experts) {
  require(!experts.empty(), "there is no model to sample from");
  return experts[0].model;
}

void check_composable(const Model& first, const Model& expert, int64_t place) {
  require(expert.architecture.example == first.architecture.example,
          "models of examples of shape {} and {} cannot be composed", first.architecture.example,
          expert.architecture.example);
  require(expert.units.columns == first.units.columns &&
              expert.units.scale.defined() == first.units.scale.defined(),
          "models with different columns cannot be composed");
  require(expert.takes_noise() == first.takes_noise(),
          "model {} is noise-conditioned and model {} is not: it can only be composed with others that are",
          first.takes_noise() ? 1 : place, first.takes_noise() ? place : 1);
}

// In these, no expert is stiffer than in its own, so the samplers' steps suit them all.
Units narrowest(Units units, const Units& other) {
  if (!units.scale.defined()) return units;
  units.shift = where(other.scale < units.scale, other.shift, units.shift);
  units.scale = minimum(other.scale, units.scale);
  return units;
}

// The expert's energy for examples in the common model's encoding, and on its scale.
Energy in_terms_of(const Model& common, const Model& expert) {
  const bool blind = !common.takes_noise() && !common.calibrated && !expert.calibrated;
  Energy scaled = (blind ? std::pow(expert.usual_sigma() / common.usual_sigma(), 2) : 1) * expert.energy;
  if (!common.units.scale.defined()) return scaled;
  const double shrink = max(where(expert.units.scale > 0, common.units.scale / expert.units.scale, 0)).item();
  return [=](const Tensor& x, Condition condition) {
    if (expert.takes_noise()) condition.sigma = expert.held_in_range(shrink * condition.sigma_like(x));
    return scaled(expert.units.encode(common.units.decode(x)), condition);
  };
}

}  // namespace

Target::Target(const std::vector<Expert>& experts, const std::string& label, double temperature)
    : model(first_of(experts)), energy(model.energy), is_product(experts.size() > 1) {
  require(temperature > 0 && std::isfinite(temperature), "the temperature must be a positive number, not {}",
          temperature);
  const auto has_classes = [](const Expert& expert) { return !expert.model.architecture.classes.empty(); };
  if (!label.empty() && std::ranges::none_of(experts, has_classes)) model.label_of(label);

  for (int64_t place = 1; const Expert& expert : experts) {
    check_composable(model, expert.model, place++);
    model.units = narrowest(model.units, expert.model.units);
  }
  for (const Expert& expert : experts) {
    const bool first = &expert == experts.data();
    const double weight = expert.weight / temperature;
    Energy term = is_product ? in_terms_of(model, expert.model) : model.energy;
    if (!label.empty() && has_classes(expert)) term = term.of_class(expert.model.label_of(label));
    energy = first ? weight * term : energy + weight * term;
    strength += weight;
  }
  require(strength > 0 && std::isfinite(strength), "the weights must add up to a positive number");
}

}  // namespace lehr
