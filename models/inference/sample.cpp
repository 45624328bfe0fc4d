#include <lehr/models/inference/sample.h>

#include <lehr/autodiff/functions.h>

#include <cmath>
#include <numeric>

namespace lehr {
namespace {

Tensor draw_classes(const std::vector<double>& shares, int64_t count, const Key& key) {
  std::vector<double> bounds;
  std::partial_sum(shares.begin(), shares.end() - 1, std::back_inserter(bounds));
  std::vector<int64_t> labels;
  for (const double draw : uniform({count}, key).values())
    labels.push_back(std::ranges::lower_bound(bounds, draw) - bounds.begin());
  return Tensor::from(labels, {count});
}

// Undoing a warp is an exponential, which would make a small excess of an energy's tail enormous.
Tensor with_tails_held(const Model& model, const Tensor& encoded) {
  constexpr double kMargin = 0.1;
  std::vector<double> margins;
  for (const Feature& feature : model.units.features)
    margins.insert(margins.end(), feature.slots(), feature.warp.width > 0 ? kMargin : INFINITY);
  if (margins.empty() || !model.support.is_known()) return encoded;
  const auto row = [&](const std::vector<double>& values) { return tensor(values, encoded.dtype()); };
  return clamp(encoded, row(model.support.lowest) - row(margins), row(model.support.highest) + row(margins));
}

}  // namespace

Samples sample_encoded(const Target& target, const Shape& batch, const Key& key, const Sampling& sampling) {
  const Sampling settled = resolved(target, sampling);
  const Variables& weights = target.model.parameters.variables();
  const Tensor noise = normal(batch, key.fold(0), weights.empty() ? DType::f32 : weights[0].spec().dtype);
  return find_sampler(settled.sampler).run(target, noise, key.fold(1), settled);
}

Samples draw_samples(const Target& target, int64_t count, const Key& key, const Sampling& sampling) {
  const Model& model = target.model;
  const Tensor labels =
      model.class_shares.empty() ? Tensor() : draw_classes(model.class_shares, count, key.fold(2));
  // A class that the target has fixed already stays as it is.
  const Target chosen = target.transformed([&](const Energy& energy) { return energy.of_class(labels); });
  Samples samples = sample_encoded(chosen, model.architecture.example.inserted(0, count), key, sampling);
  samples.values = model.units.decode(with_tails_held(model, samples.values));
  return samples;
}

Tensor sample(const Model& model, int64_t count, const Key& key, std::optional<int64_t> steps,
              const OnProgress& on_progress) {
  return draw_samples(model, count, key, {.steps = steps, .on_progress = on_progress}).values;
}

}  // namespace lehr
