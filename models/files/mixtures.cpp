#include <lehr/models/files/mixtures.h>

#include <lehr/autodiff/creation.h>

namespace lehr {
namespace {

constexpr std::array<const char*, 3> kMixture = {"gaps.weights", "gaps.means", "gaps.covariances"};

std::map<std::string, Tensor*> tensors_of(BaseDensity& base) {
  return {{"base.log_weights", &base.log_weights},
          {"base.means", &base.means},
          {"base.axes", &base.axes},
          {"base.variances", &base.variances},
          {"base.probabilities", &base.probabilities},
          {"base.continuous", &base.slots.continuous},
          {"base.discrete", &base.slots.discrete},
          {"base.raised", &base.slots.raised},
          {"base.levels", &base.slots.levels}};
}

}  // namespace

void put_mixtures(const Model& model, TensorFile& file) {
  if (const GaussianMixture& mixture = model.mixture; mixture.defined()) {
    file.tensors.insert({{kMixture[0], mixture.weights()},
                         {kMixture[1], mixture.means()},
                         {kMixture[2], mixture.covariances()}});
  }
  BaseDensity base = model.architecture.base;
  for (const auto& [name, part] : tensors_of(base)) {
    if (part->defined()) file.tensors[name] = *part;
  }
}

bool is_mixture_tensor(const std::string& name) {
  BaseDensity none;
  return std::ranges::count(kMixture, name) > 0 || tensors_of(none).contains(name);
}

GaussianMixture take_gap_mixture(TensorFile& file, const Shape& example) {
  Tensors parts;
  for (const char* name : kMixture) {
    if (const auto found = file.tensors.extract(name)) parts.push_back(found.mapped());
  }
  if (parts.empty()) return {};
  require(parts.size() == kMixture.size() && parts[1].rank() == 2 && parts[1].shape().without(0) == example,
          "the mixture's tensors do not fit examples of shape {}", example);
  return {parts[0], parts[1], parts[2]};
}

BaseDensity take_base(TensorFile& file, const Shape& example, std::optional<double> trust) {
  if (!trust) return {};
  BaseDensity base{.trust = *trust};
  for (const auto& [name, part] : tensors_of(base)) {
    if (const auto found = file.tensors.extract(name)) *part = found.mapped();
  }
  require(base.defined() && example.rank() == 1, "the base density is damaged");
  // The ops refuse tensors that are missing or do not fit together.
  base.energy(zeros(example.inserted(0, 1)), scalar(1));
  return base;
}

}  // namespace lehr
