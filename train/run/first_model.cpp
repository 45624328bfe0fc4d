#include <lehr/train/run/first_model.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/files/model_file.h>

#include <cmath>
#include <utility>

namespace lehr {
namespace {

// From images spread evenly through the data. Tables are standardised, and need none.
void measure_pixels(const Dataset& data, Architecture& architecture) {
  constexpr int64_t kEnoughValues = 1 << 20;
  constexpr double kLeastDeviation = 0.01;
  std::vector<float> values(data.example().product());
  const int64_t count = std::min(data.size(), std::max<int64_t>(16, kEnoughValues / std::ssize(values)));
  double total = 0;
  double squares = 0;
  for (int64_t i = 0; i < count; ++i) {
    data.read(i * data.size() / count, values);
    for (const double value : values) {
      total += value;
      squares += value * value;
    }
  }
  const auto size = static_cast<double>(count * values.size());
  architecture.mean = total / size;
  architecture.deviation = std::sqrt(
      std::max(squares / size - architecture.mean * architecture.mean, kLeastDeviation * kLeastDeviation));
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

Model fresh(Architecture architecture, const Dataset& data, const Key& key) {
  if (data.is_images()) measure_pixels(data, architecture);
  Model model(architecture, Parameters(key));
  model.units = data.units();
  return model;
}

Model continued(const Recipe& recipe, Architecture wanted, const Units& units) {
  Model model = load_model(recipe.init);
  if (!model.architecture.classes.empty()) wanted.classes = model.architecture.classes;
  require(format_as(model.architecture) == format_as(wanted), "{} is a {}, so it cannot start a {}",
          recipe.init, model.architecture, wanted);
  // The weights only make sense under the standardisation that they were trained with.
  const Units earlier = std::exchange(model.units, units);
  if (earlier.shift.defined()) {
    model.units.shift = where(earlier.scale > 0, earlier.shift, model.units.shift);
    model.units.scale = where(earlier.scale > 0, earlier.scale, model.units.scale);
  }
  if (!earlier.columns.empty()) model.units.columns = earlier.columns;
  return model;
}

}  // namespace

std::vector<int64_t> labels_for(const Model& model, const Recipe& recipe, const Dataset& data) {
  const std::vector<std::string>& known = model.architecture.classes;
  std::vector<int64_t> labels;
  if (!recipe.conditional) return labels;
  for (const std::string& name : data.classes()) {
    labels.push_back(std::ranges::find(known, name) - known.begin());
    require(labels.back() < std::ssize(known),
            "{} has no class '{}': use its names, or give --conditional=false", recipe.init, name);
  }
  return labels;
}

Model first_model(const Recipe& recipe, const Dataset& data, const Key& key) {
  Architecture architecture = recipe.architecture(data.example());
  if (recipe.conditional) {
    require(!data.classes().empty() || !recipe.init.empty(),
            "--conditional needs labels: keep images in a subfolder for each class, or give --labels");
    architecture.classes = data.classes();
  }
  Model model =
      recipe.init.empty() ? fresh(architecture, data, key) : continued(recipe, architecture, data.units());
  model.class_shares = shares_of_classes(model, labels_for(model, recipe, data), data);
  if (!is_in_zoo(recipe.model)) check_examples_stay_apart(model, key);

  const Teaches teaches = find_objective(recipe.loss).teaches;
  const auto unless = [](bool absent, double sigma) { return absent ? std::nullopt : std::optional(sigma); };
  model.calibrated = teaches == Teaches::density;
  model.lowest_sigma = unless(model.calibrated, recipe.sigma_min);
  model.highest_sigma = unless(model.calibrated, recipe.sigma_max);
  model.single_sigma = unless(teaches != Teaches::one_level, recipe.sigma_min);
  model.sampler = recipe.sampler;
  return model;
}

}  // namespace lehr
