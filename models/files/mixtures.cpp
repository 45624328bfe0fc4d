#include <lehr/models/files/mixtures.h>

namespace lehr {
namespace {

constexpr std::array<const char*, 3> kMixture = {"gaps.weights", "gaps.means", "gaps.covariances"};
constexpr std::array<const char*, 4> kBase = {"base.log_weights", "base.means", "base.axes",
                                              "base.variances"};

}  // namespace

void put_mixtures(const Model& model, TensorFile& file) {
  if (const GaussianMixture& mixture = model.mixture; mixture.defined()) {
    file.tensors.insert({{kMixture[0], mixture.weights()},
                         {kMixture[1], mixture.means()},
                         {kMixture[2], mixture.covariances()}});
  }
  if (const BaseDensity& base = model.architecture.base; base.defined()) {
    file.tensors.insert({{kBase[0], base.log_weights},
                         {kBase[1], base.means},
                         {kBase[2], base.axes},
                         {kBase[3], base.variances}});
  }
}

bool is_mixture_tensor(const std::string& name) {
  return std::ranges::count(kMixture, name) + std::ranges::count(kBase, name) > 0;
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
  require(file.tensors.contains(kBase[0]) && example.rank() == 1, "the base density is damaged");
  const int64_t count = file.tensors.at(kBase[0]).size();
  const auto take = [&](const char* name, const Shape& shape) {
    Tensor found = find_tensor(file.tensors, name, shape);
    file.tensors.erase(name);
    return found;
  };
  return {take(kBase[0], {count}), take(kBase[1], {count, example[0]}),
          take(kBase[2], {count, example[0], example[0]}), take(kBase[3], {count, example[0]}), *trust};
}

}  // namespace lehr
