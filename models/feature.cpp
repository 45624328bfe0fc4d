#include <lehr/models/feature.h>

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace lehr {

double Warp::operator()(double x) const { return width > 0 ? std::asinh((x - centre) / width) : x; }

double Warp::inverse(double warped) const { return width > 0 ? centre + width * std::sinh(warped) : warped; }

double Warp::derivative(double x) const { return width > 0 ? 1 / std::hypot(x - centre, width) : 1; }

double Feature::shift_of(int64_t slot) const { return kind == ColumnKind::category ? shares[slot] : shift; }

double Feature::scale_of(int64_t slot) const {
  return kind == ColumnKind::category ? std::sqrt(shares[slot] * (1 - shares[slot]) + kBlur * kBlur) : scale;
}

double Feature::blur() const {
  if (kind == ColumnKind::category) return kBlur;
  if (kind == ColumnKind::flag) return kBlur * step;
  // The encoded density then peaks at 1, which is the constant's probability.
  return kind == ColumnKind::constant && warp.width > 0 ? scale / std::sqrt(2 * std::numbers::pi) : 0;
}

Feature standardised_feature(std::string name, double mean, double standard_deviation) {
  if (standard_deviation > 0) return {std::move(name), mean, standard_deviation};
  return {.name = std::move(name), .shift = mean, .kind = ColumnKind::constant, .bounds = {mean, mean}};
}

std::string label_of(const std::vector<Feature>& features, size_t index) {
  const std::string& name = features[index].name;
  return name.empty() ? std::to_string(index + 1) : fmt::format("{:?}", name);
}

}  // namespace lehr
