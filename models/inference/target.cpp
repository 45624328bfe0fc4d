#include <lehr/models/inference/target.h>

#include <lehr/autodiff/elementwise.h>

#include <cmath>

namespace lehr {
namespace {

const Model& first_of(const std::vector<Expert>& experts) {
  require(!experts.empty(), "there is no model to sample from");
  return experts[0].model;
}

// The expert's energy for examples in the first model's encoding, and on its scale.
Energy in_terms_of(const Model& first, const Model& expert) {
  require(expert.architecture.example == first.architecture.example,
          "models of examples of shape {} and {} cannot be composed", first.architecture.example,
          expert.architecture.example);
  require(expert.units.columns == first.units.columns, "models with different columns cannot be composed");
  require(expert.takes_noise() == first.takes_noise(),
          "a noise-conditioned model can only be composed with others that are");
  const bool blind = !first.takes_noise() && !first.calibrated && !expert.calibrated;
  const double scale = blind ? std::pow(expert.usual_sigma() / first.usual_sigma(), 2) : 1;
  return [=](const Tensor& x, const Condition& condition) {
    const Tensor own = first.units.shift.defined() ? first.units.decode(x) : x;
    return scale * expert.energy(expert.units.encode(own), condition);
  };
}

}  // namespace

Target::Target(const std::vector<Expert>& experts, const std::string& label, double temperature)
    : model(first_of(experts)), energy(model.energy), is_product(experts.size() > 1) {
  require(temperature > 0 && std::isfinite(temperature), "the temperature must be a positive number, not {}",
          temperature);
  const auto has_classes = [](const Expert& expert) { return !expert.model.architecture.classes.empty(); };
  if (!label.empty() && std::ranges::none_of(experts, has_classes)) model.label_of(label);

  for (const Expert& expert : experts) {
    const bool first = &expert == experts.data();
    const double weight = expert.weight / temperature;
    Energy term = first ? model.energy : in_terms_of(model, expert.model);
    if (!label.empty() && has_classes(expert)) term = term.of_class(expert.model.label_of(label));
    energy = first ? weight * term : energy + weight * term;
    strength += weight;
  }
  require(strength > 0 && std::isfinite(strength), "the weights must add up to a positive number");
}

}  // namespace lehr
