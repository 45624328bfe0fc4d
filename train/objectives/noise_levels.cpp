#include <lehr/train/objectives/noise_levels.h>

#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {
double whole_size(const Tensor& batch, const Key& key) {
  return static_cast<double>(key.part() ? key.part()->whole : batch.size(0));
}

Tensor places_in(const Tensor& batch, const Key& key) {
  return key.part() ? arange(batch.size(0)) + key.part()->first : arange(batch.size(0));
}

void NoiseLevels::check() const {
  for (const double sigma : {lowest, highest, median})
    require(sigma > 0 && std::isfinite(sigma), "a noise level must be a positive number, not {}", sigma);
  require(lowest <= highest, "`sigma-min` ({}) is above `sigma-max` ({})", lowest, highest);
  require(log_deviation >= 0 && std::isfinite(log_deviation),
          "`sigma-spread` must not be negative, but is {}", log_deviation);
}

Tensor NoiseLevels::at(const Tensor& position) const {
  return spacing == Spacing::linear ? lowest + (highest - lowest) * position
                                    : lowest * pow(highest / lowest, position);
}

Tensor NoiseLevels::fixed_for(const Tensor& batch, const Key& key) const {
  const double whole = whole_size(batch, key);
  if (given.defined() || whole == 1 || spacing == Spacing::log_normal) return drawn_for(batch, key);
  return at(cast(places_in(batch, key), batch.dtype()) / (whole - 1));
}

Tensor NoiseLevels::drawn_for(const Tensor& batch, const Key& key) const {
  if (given.defined()) return given;
  const Shape shape{batch.size(0)};
  if (spacing == Spacing::log_normal)
    return clamp(median * exp(log_deviation * normal(shape, key, batch.dtype())), lowest, highest);
  return at((places_in(batch, key) + uniform(shape, key, batch.dtype())) / whole_size(batch, key));
}

}  // namespace lehr
