#include <lehr/models/support.h>

#include <lehr/autodiff/functions.h>

#include <limits>

namespace lehr {

Tensor Support::at(const Tensor& positions) const {
  return (1 - positions) * tensor(lowest, positions.dtype()) + positions * tensor(highest, positions.dtype());
}

void Support::include(std::span<const float> values, bool by_column) {
  lowest.resize(by_column ? values.size() : 1, std::numeric_limits<double>::infinity());
  highest.resize(lowest.size(), -std::numeric_limits<double>::infinity());
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t column = by_column ? i : 0;
    lowest[column] = std::min<double>(lowest[column], values[i]);
    highest[column] = std::max<double>(highest[column], values[i]);
  }
}

Energy confined(const Energy& energy, const Support& support, const Architecture& architecture,
                double sigma) {
  if (!support.is_known()) return energy;
  return [=, m = architecture.mean, s = architecture.deviation, told = architecture.noise_input](
             const Tensor& x, const Condition& condition) {
    const Tensor noise = told ? condition.sigma_like(x) : full({}, sigma, x.dtype(), x.device());
    const Tensor margin = s / 4 + 5 * noise;
    const Tensor low = tensor(support.lowest, x.dtype()) - margin;
    const Tensor high = tensor(support.highest, x.dtype()) + margin;
    const Tensor inside = where(x < low, low, where(x > high, high, x));
    return energy(inside, condition) +
           sum((x - inside) * (x + inside - 2 * m) / (2 * (s * s + square(noise))), feature_axes(x));
  };
}

}  // namespace lehr
