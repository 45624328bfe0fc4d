#include <lehr/train/run/first_model.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/gaps/em.h>
#include <lehr/train/data/fit_units.h>
#include <lehr/train/eval/samples.h>

#include <cmath>
#include <unordered_map>

namespace lehr {
namespace {

// Images are many values each, so some of them, spread evenly through the data, stand for all.
void for_examples(const Dataset& data, const std::function<void(std::span<const float>)>& visit) {
  constexpr int64_t kEnoughValues = 1 << 20;
  std::vector<float> values(data.example().product());
  const int64_t count = data.is_images()
                            ? std::min(data.size(), std::max<int64_t>(16, kEnoughValues / std::ssize(values)))
                            : data.size();
  for (int64_t i = 0; i < count; ++i) {
    data.read(i * data.size() / count, values);
    visit(values);
  }
}

// Tables are standardised, and need none.
void measure_pixels(const Dataset& data, Architecture& architecture) {
  constexpr double kLeastDeviation = 0.01;
  double total = 0;
  double squares = 0;
  double size = 0;
  for_examples(data, [&](std::span<const float> values) {
    for (const double value : values) {
      total += value;
      squares += value * value;
    }
    size += static_cast<double>(values.size());
  });
  architecture.mean = total / size;
  architecture.deviation = std::sqrt(
      std::max(squares / size - architecture.mean * architecture.mean, kLeastDeviation * kLeastDeviation));
}

void widen_support(Model& model, const Dataset& data) {
  Support found;
  for_examples(data, [&](std::span<const float> values) { found.include(values, !data.is_images()); });
  if (model.units.unit_range) found = {{0}, {1}};
  found = model.units.encode(found);
  for (const std::vector<double>& corner : {found.lowest, found.highest})
    model.support.include(std::vector<float>(corner.begin(), corner.end()), !data.is_images());
}

// Also for a table without gaps, since the rows that it will score may have some.
GaussianMixture mixture_for(const Model& model, const Dataset& data, const Key& key) {
  if (data.is_images()) return {};
  const DeviceScope on_the_host(Device::cpu);
  const int64_t count = std::min(data.size(), rows_for_mixture(model.architecture.example[0]));
  return fit_mixture(model.units.encode(data.shuffled(count).rows(0, count), key.fold(0)), key.fold(1));
}

Model fitted(Model model, const Dataset& data) {
  constexpr int64_t kEnoughValues = 1 << 21;
  const EnergyKind& kind = find_energy(model.architecture.name);
  if (!kind.fit) return model;
  const auto read = [&] {
    // Drawn values blur tight relations between columns, so complete rows are preferred while they are most.
    const Dataset complete = data.complete();
    const Dataset& source = complete.size() >= std::max<int64_t>(500, data.size() / 2) ? complete : data;
    const int64_t count =
        std::min(source.size(), ceil_div(kEnoughValues, model.architecture.example.product()));
    return encoded_examples(model, source.shuffled(count), count);
  };
  NamedTensors weights = kind.fit(model.architecture, {read, categorical_slots(model.units)});
  weights.merge(model.parameters.values());
  return model.with_weights(weights);
}

std::vector<double> shares_of_classes(const Model& model, const std::vector<int64_t>& labels,
                                      const Dataset& data) {
  if (labels.empty()) return {};
  std::vector<double> shares(model.architecture.classes.size());
  for (const int64_t own : data.labels().values<int64_t>()) ++shares[labels[own]];
  for (double& share : shares) share /= static_cast<double>(data.size());
  return shares;
}

// The energy at one example must not depend on another, as it would through a batch's mean.
void check_examples_stay_apart(const Model& model, const Key& key) {
  const Tensor x = model.architecture.mean +
                   model.architecture.deviation * normal(model.architecture.example.inserted(0, 2), key);
  const Energy energy = model.energy.at_noise(kSigma0).of_class(zeros({2}, DType::i64));
  const Tensor reach = vjp([&](const Tensor& y) { return energy(y); }, x, tensor({1, 0})).gradient;
  require(!(max(abs(slice(reach, 0, 1, 2))).item() > 0),
          "the energy {} mixes the examples of a batch: take means and sums over feature_axes(x) only",
          model.architecture.name);
}

Model fresh(Architecture architecture, const Dataset& data, Kinds kinds, const Key& key) {
  if (data.is_images()) measure_pixels(data, architecture);
  // A trained energy with an exact log Z is chosen for its form, which a warp would change.
  const EnergyKind& kind = find_energy(architecture.name);
  if (!kinds.inference && kind.log_z && !kind.fit) kinds.inference = Inference::real;
  const Units units = data.units(kinds);
  architecture.example = units.encoded_shape(data.example());
  Model model(architecture, Parameters(key));
  model.units = units;
  return model;
}

Model continued(const Recipe& recipe, Architecture wanted, const Dataset& data, const Kinds& kinds) {
  Model model = load_model(recipe.init);
  if (model.example() == data.example()) wanted.example = model.architecture.example;
  if (!model.architecture.classes.empty()) wanted.classes = model.architecture.classes;
  require(format_as(model.architecture) == format_as(wanted), "{} is a {}, so it cannot start a {}",
          recipe.init, model.architecture, wanted);
  model.units = data.is_images() ? data.units() : adapted_units(model.units, data.collection(), kinds);
  return model;
}

}  // namespace

std::vector<int64_t> labels_for(const Model& model, const Recipe& recipe, const Dataset& data) {
  std::vector<int64_t> labels;
  if (!recipe.conditional) return labels;
  std::unordered_map<std::string_view, int64_t> known;
  for (const std::string& name : model.architecture.classes) known.emplace(name, known.size());
  for (const std::string& name : data.classes()) {
    require(known.contains(name), "{} has no class '{}': use its names, or give `conditional=false`",
            recipe.init, name);
    labels.push_back(known[name]);
  }
  return labels;
}

Model first_model(const Recipe& recipe, const Dataset& data, const Key& key) {
  Architecture architecture = recipe.architecture(data.example());
  if (recipe.conditional) {
    require(!data.classes().empty() || !recipe.init.empty(),
            "`conditional` needs labels: keep images in a subfolder for each class, or give `labels`");
    architecture.classes = data.classes();
  }
  const Kinds kinds(recipe.reading.kinds);
  Model model = recipe.init.empty() ? fresh(architecture, data, kinds, key)
                                    : continued(recipe, architecture, data, kinds);
  model.class_shares = shares_of_classes(model, labels_for(model, recipe, data), data);
  if (!is_in_zoo(recipe.model)) check_examples_stay_apart(model, key);

  model.parametrization = recipe.parametrization(model.architecture.example);
  widen_support(model, data);
  check_can_save(model);
  model.mixture = mixture_for(model, data, Key(key.fold(-1).bits().to(Device::cpu)));
  model.sampler = recipe.sampler;
  return fitted(model, data);
}

}  // namespace lehr
