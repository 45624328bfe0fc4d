#include <lehr/train/objectives/score_matching.h>

#include <lehr/autodiff/functions.h>

namespace lehr {
namespace {

// ∇E, and the batch's mean of v·∇²E·v.
GradientAndCurvature along(const Tensor& v, const Energy& energy, const Tensor& x) {
  const auto [gradient, total] = curvature_along([&](const Tensor& y) { return sum(energy(y)); }, x, v);
  return {gradient, total / x.size(0)};
}

}  // namespace

void check_sm_size(const Shape& example) {
  constexpr int64_t kMostDimensions = 64;
  require(example.product() <= kMostDimensions, "the loss sm takes up to {} dimensions, not {}: use ssm-vr",
          kMostDimensions, example.product());
}

Tensor sm_loss(const Energy& energy, const Tensor& clean, const Key& /*key*/) {
  const Shape example = clean.shape().without(0);
  const int64_t dimensions = example.product();
  check_sm_size(example);
  Tensor loss = mean(squared_norm(energy.gradient(clean), feature_axes(clean))) / 2;
  for (int64_t i = 0; i < dimensions; ++i) {
    const Tensor axis = cast(arange(dimensions) == static_cast<double>(i), clean.dtype());
    loss = loss - along(broadcast_to(reshape(axis, example), clean.shape()), energy, clean).curvature;
  }
  return loss;
}

Tensor ssm_loss(const Energy& energy, const Tensor& clean, const Key& key) {
  const Tensor v = sign(normal_like(clean, key));
  const auto [gradient, curvature] = along(v, energy, clean);
  return mean(square(sum(v * gradient, feature_axes(clean)))) / 2 - curvature;
}

Tensor ssm_vr_loss(const Energy& energy, const Tensor& clean, const Key& key) {
  const auto [gradient, curvature] = along(sign(normal_like(clean, key)), energy, clean);
  return mean(squared_norm(gradient, feature_axes(clean))) / 2 - curvature;
}

}  // namespace lehr
