#include <lehr/models/base_density.h>

#include <lehr/autodiff/functions.h>

#include <numbers>

namespace lehr {

Tensor BaseDensity::log_joint(const Tensor& rows, const Tensor& sigma) const {
  const auto like_rows = [&](const Tensor& fixed) { return cast(fixed, rows.dtype()); };
  const int64_t count = means.size(0);
  const Tensor along =
      reshape(linear(rows, like_rows(reshape(axes, {-1, rows.size(1)}))), {-1, count, rows.size(1)}) -
      like_rows(sum(axes * unsqueeze(means, 1), 2));
  const Tensor noisy = like_rows(variances) + square(sigma);
  return like_rows(log_weights) - sum(square(along) / noisy + log(2 * std::numbers::pi * noisy), -1) / 2;
}

Tensor BaseDensity::energy(const Tensor& rows, const Tensor& sigma) const {
  return -logsumexp(log_joint(rows, reshape(sigma, {-1, 1, 1})), 1);
}

// Each component gets its share of the rows, to the nearest one.
Tensor BaseDensity::draw(int64_t count, double sigma, const Key& key) const {
  Tensors parts;
  double share = 0;
  int64_t drawn = 0;
  for (const double weight : exp(log_weights).values()) {
    const auto k = std::ssize(parts);
    const auto own = [&](const Tensor& all) { return slice(all, 0, k, k + 1); };
    const int64_t end =
        k + 1 == means.size(0) ? count : std::min<int64_t>(count, std::llround((share += weight) * count));
    const Tensor along =
        sqrt(own(variances) + sigma * sigma) * normal({end - drawn, means.size(1)}, key.fold(k));
    parts.push_back(own(means) + matmul(along, reshape(own(axes), {means.size(1), -1})));
    drawn = end;
  }
  return concat(parts, 0);
}

BaseDensity average_of(const BaseDensity& a, const BaseDensity& b) {
  return {concat({a.log_weights, b.log_weights}, 0) - std::numbers::ln2, concat({a.means, b.means}, 0),
          concat({a.axes, b.axes}, 0), concat({a.variances, b.variances}, 0)};
}

}  // namespace lehr
