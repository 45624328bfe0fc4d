#include <lehr/models/model.h>

#include <fmt/ranges.h>
#include <lehr/autodiff/functions.h>

namespace lehr {

Model::Model(Architecture shape, Parameters weights)
    : architecture(std::move(shape)),
      parameters(std::move(weights)),
      energy(build_energy(parameters, architecture)),
      parametrization(architecture.noise_input ? Parametrization(NoiseConditioned()) : Multiscale()) {}

Model Model::with_weights(NamedTensors weights) const {
  Model model = *this;
  model.parameters = Parameters(std::move(weights));
  model.energy = build_energy(model.parameters, architecture);
  return model;
}

Shape Model::example() const {
  return units.features.empty() ? architecture.example : Shape{std::ssize(units.features)};
}

void Model::check_batch(const Shape& batch) const {
  if (batch.rank() == 4 && locality() && batch[3] == architecture.example[2]) return;
  require(batch.rank() > 0 && batch.without(0) == example(),
          "the model takes a batch of examples of shape {}, but the input has shape {}", example(), batch);
}

Tensor Model::operator()(const Tensor& x, const Condition& condition) const {
  check_batch(x.shape());
  const Energy whole = confined_energy();
  return (condition.sigma.defined() ? whole : whole.at_noise(density_noise(parametrization)))(units.encode(x),
                                                                                              condition);
}

Energy Model::confined_energy() const {
  if (find_energy(architecture.name).traits(architecture).confined) return energy;
  return confined(energy, support, architecture, training_noise(parametrization).highest);
}

Tensor Model::label_of(const std::string& name) const {
  const std::vector<std::string>& classes = architecture.classes;
  require(!classes.empty(), "this model knows no classes: train one with `conditional`");
  const auto found = std::ranges::find(classes, name);
  require(found != classes.end(), "unknown class '{}': choose from {}", name, fmt::join(classes, ", "));
  return scalar(static_cast<double>(found - classes.begin()), DType::i64);
}

std::optional<Locality> Model::locality() const {
  const EnergyKind& kind = find_energy(architecture.name);
  const std::optional<Locality> found = kind.locality ? kind.locality(architecture) : std::nullopt;
  if (!found || units.fit == Fit::resize) return std::nullopt;
  // A network that sees from edge to edge of whole images has learnt where things are in them.
  const bool sees_edges = found->reach > std::min(architecture.example[0], architecture.example[1]);
  return units.fit == Fit::patch || !sees_edges ? found : std::nullopt;
}

std::optional<double> Model::exact_log_z(const Condition& condition) const {
  const EnergyKind& kind = find_energy(architecture.name);
  if (!kind.log_z) return std::nullopt;
  const Tensor sigma = condition.sigma.defined() ? condition.sigma : scalar(density_noise(parametrization));
  const std::optional<Tensor> value = kind.log_z(Parameters(parameters.values(), DType::f64), architecture,
                                                 {cast(sigma, DType::f64), condition.label});
  return value ? std::optional(value->item()) : std::nullopt;
}

Energy negative_log_density(const Model& model) {
  return negative_log_density(model.parametrization, model.confined_energy());
}

Energy noise_conditioned(const Model& model) {
  const std::optional<Energy> energy = noise_conditioned(model.parametrization, model.confined_energy());
  require(energy.has_value(), "this model was not trained over a range of noise, as ncdsm and mdsm do");
  return *energy;
}

}  // namespace lehr
