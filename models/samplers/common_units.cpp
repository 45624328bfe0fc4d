#include <lehr/models/samplers/common_units.h>

#include <lehr/autodiff/functions.h>

namespace lehr {
namespace {

bool is_constant(const Feature& feature) { return feature.kind == ColumnKind::constant; }

// Empty if they do not.
std::string_view how_they_differ(const Feature& a, const Feature& b) {
  if (a.codes != b.codes || a.words != b.words || a.slots() != b.slots()) return "different categories";
  if ((a.kind == ColumnKind::date) != (b.kind == ColumnKind::date)) return "dates in only one";
  if (std::max(a.bounds.low, b.bounds.low) > std::min(a.bounds.high, b.bounds.high))
    return "no value in common";
  if (is_constant(a) || is_constant(b)) return "";
  if (a.warp != b.warp) return "different warps";
  const auto atoms = [](const Feature& own) {
    return std::tuple(own.low_atom, own.low_atom > 0 ? own.bounds.low : 0, own.high_atom,
                      own.high_atom > 0 ? own.bounds.high : 0);
  };
  return atoms(a) != atoms(b) ? "different atoms" : "";
}

}  // namespace

Units narrowest(Units units, const Units& other) {
  require(units.names() == other.names() && units.features.size() == other.features.size(),
          "models with different columns cannot be composed");
  units.unit_range &= other.unit_range;
  const auto width = [](const Feature& own) {
    return std::tuple(!is_constant(own), own.scale, own.shift, own.shares);
  };
  for (size_t column = 0; column < units.features.size(); ++column) {
    const Feature a = units.features[column];
    const Feature& b = other.features[column];
    const std::string_view difference = how_they_differ(a, b);
    require(
        difference.empty(),
        "these models cannot be composed, since column {} has {}: train them with `kinds=real`, or one from "
        "the other with `init`",
        label_of(units.features, column), difference);
    Feature& common = units.features[column] = width(b) < width(a) ? b : a;
    common.bounds = {std::max(a.bounds.low, b.bounds.low), std::min(a.bounds.high, b.bounds.high)};
    common.step = std::max(a.step, b.step);
  }
  return units;
}

Recoding::Recoding(const Units& common, const Units& own) {
  const Shape row = common.encoded_shape({}).inserted(0, 1);
  const std::vector<double> at_constants = own.encode(common.decode(zeros(row))).values();
  for (size_t column = 0; column < own.features.size(); ++column) {
    const Feature& from = common.features[column];
    const Feature& to = own.features[column];
    for (int64_t slot = 0; slot < to.slots(); ++slot) {
      if (is_constant(from)) {
        offsets.push_back(at_constants[gains.size()]);
        gains.push_back(is_constant(to) ? 1 : 0);
      } else {
        offsets.push_back((from.shift_of(slot) - to.shift_of(slot)) / to.scale_of(slot));
        gains.push_back(from.scale_of(slot) / to.scale_of(slot));
        largest_gain = std::max(largest_gain, gains.back());
      }
    }
  }
  if (largest_gain == 0) largest_gain = 1;
}

Tensor Recoding::operator()(const Tensor& z) const {
  return z * tensor(gains, z.dtype()) + tensor(offsets, z.dtype());
}

}  // namespace lehr
