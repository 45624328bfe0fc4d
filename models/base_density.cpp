#include <lehr/models/base_density.h>

#include <lehr/autodiff/functions.h>

#include <numbers>

namespace lehr {

Tensor BaseDensity::log_joint(const Tensor& rows, const Tensor& sigma) const {
  const auto like_rows = [&](const Tensor& fixed) { return cast(fixed, rows.dtype()); };
  Tensor total = like_rows(log_weights);
  if (slots.any()) total = total + slots.log_likelihood(rows, sigma, probabilities);
  if (means.size() == 0) return total;
  const Tensor projected = linear(slots.continuous_part(rows), like_rows(reshape(axes, {-1, means.size(1)})));
  const Tensor along =
      reshape(projected, means.shape().inserted(0, -1)) - like_rows(sum(axes * unsqueeze(means, 1), 2));
  const Tensor noisy = like_rows(variances) + square(reshape(sigma, {-1, 1, 1}));
  return total - sum(square(along) / noisy + log(2 * std::numbers::pi * noisy), -1) / 2;
}

Tensor BaseDensity::energy(const Tensor& rows, const Tensor& sigma) const {
  return -logsumexp(log_joint(rows, reshape(sigma, {-1, 1})), 1);
}

// Each component gets its share of the rows, to the nearest one.
Tensor BaseDensity::draw(int64_t count, double sigma, const Key& key) const {
  const std::vector<double> weights = exp(log_weights).values();
  const int64_t columns = means.size(1);
  Tensors parts;
  double share = 0;
  for (int64_t k = 0, drawn = 0; k < std::ssize(weights); ++k) {
    share = k + 1 == std::ssize(weights) ? 1 : std::min(1.0, share + weights[k]);
    const int64_t rows = std::llround(share * static_cast<double>(count)) - drawn;
    if (rows == 0) continue;
    drawn += rows;
    const auto own = [&](const Tensor& all) { return slice(all, 0, k, k + 1); };
    const Tensor along = sqrt(own(variances) + sigma * sigma) * normal({rows, columns}, key.fold(k));
    const Tensor gaussian = own(means) + matmul(along, reshape(own(axes), {columns, columns}));
    parts.push_back(
        slots.any() ? slots.joined(gaussian, slots.draw(rows, sigma, own(probabilities), key.fold(-1 - k)))
                    : gaussian);
  }
  return concat(parts, 0);
}

BaseDensity average_of(const BaseDensity& a, const BaseDensity& b) {
  BaseDensity both{.slots = b.slots};
  for (const auto part : {&BaseDensity::log_weights, &BaseDensity::means, &BaseDensity::axes,
                          &BaseDensity::variances, &BaseDensity::probabilities}) {
    if ((b.*part).defined()) both.*part = concat({a.*part, b.*part}, 0);
  }
  both.log_weights = both.log_weights - std::numbers::ln2;
  return both;
}

}  // namespace lehr
