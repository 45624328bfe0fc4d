#include <lehr/models/units.h>

#include <lehr/autodiff/functions.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lehr {
namespace {

// In standard deviations. Energies and their squared gradients are still finite there in f32.
constexpr double kFarthest = 1e6;
constexpr double kUnseenPlace = -20;
// Its square is finite in f32.
constexpr double kLargestToWarp = 1e18;

// Not through abs and sign, whose derivatives vanish at 0.
Tensor asinh(const Tensor& x) {
  const Tensor side = where(x < 0, -1, ones_like(x));
  const Tensor size = minimum(side * x, kLargestToWarp);
  return side * log1p(size + square(size) / (1 + sqrt(1 + square(size))));
}

Tensor sinh(const Tensor& x) {
  const Tensor held = clamp(x, -std::asinh(kLargestToWarp), std::asinh(kLargestToWarp));
  return tanh(held) * (exp(held) + exp(-held)) / 2;
}

Tensor log_2cosh(const Tensor& x) { return softplus(2 * x) - x; }

Tensor indices(const std::vector<int64_t>& places) { return Tensor::from(places, {std::ssize(places)}); }

bool is_category(const Feature& feature) { return feature.kind == ColumnKind::category; }
bool is_warped(const Feature& feature) { return feature.warp.width > 0; }
bool has_atoms(const Feature& feature) { return feature.low_atom > 0 || feature.high_atom > 0; }
bool has_codes(const Feature& feature) { return !feature.codes.empty(); }
double uniform_width(const Feature& feature) { return feature.blur() > 0 ? 0 : feature.step; }

// The stages of the encoding, on all slots at once. One that no feature needs adds no ops.
class Slots {
 public:
  Slots(const Units& units, const Tensor& like) : units_(units), dtype_(like.dtype()) {}

  template <class Property>
  bool any(const Property& property) const {
    return std::ranges::any_of(units_.features,
                               [&](const Feature& feature) { return std::invoke(property, feature) != 0; });
  }

  // A property of a feature, or of a feature and the place of a slot in it.
  template <class Property>
  Tensor each(const Property& property) const {
    std::vector<double> values;
    for (const Feature& feature : units_.features) {
      for (int64_t slot = 0; slot < feature.slots(); ++slot) {
        if constexpr (std::is_invocable_v<Property, Feature, int64_t>) {
          values.push_back(std::invoke(property, feature, slot));
        } else {
          values.push_back(std::invoke(property, feature));
        }
      }
    }
    return tensor(values, dtype_);
  }

  template <class Property>
  Tensor which(const Property& property) const {
    return each(property) > 0;
  }

  Tensor lowest() const {
    return each([](const Feature& feature) { return feature.bounds.low; });
  }
  Tensor highest() const {
    return each([](const Feature& feature) { return feature.bounds.high; });
  }
  Tensor centre() const {
    return each([](const Feature& feature) { return feature.warp.centre; });
  }
  Tensor width() const {
    return each([](const Feature& feature) { return is_warped(feature) ? feature.warp.width : 1; });
  }

  Tensor winsorised(const Tensor& x) const {
    if (!any([](const Feature& feature) { return feature.tame != Interval(); })) return x;
    return clamp(x, each([](const Feature& feature) { return feature.tame.low; }),
                 each([](const Feature& feature) { return feature.tame.high; }));
  }

  Tensor one_hot(const Tensor& x) const {
    if (!any(is_category)) return x;
    const auto code = [](const Feature& own, int64_t slot) { return is_category(own) ? own.codes[slot] : 0; };
    return where(which(is_category) & (x == x), cast(x == each(code), dtype_), x);
  }

  Tensor warped(const Tensor& x) const {
    return any(is_warped) ? where(which(is_warped), asinh((x - centre()) / width()), x) : x;
  }

  Tensor unwarped(const Tensor& u) const {
    return any(is_warped) ? where(which(is_warped), centre() + width() * sinh(u), u) : u;
  }

  // The room of the atom that x lies on, or 0.
  Tensor atom_at(const Tensor& x) const {
    return where(x == lowest(), each(&Feature::low_atom), 0) +
           where(x == highest(), each(&Feature::high_atom), 0);
  }

  // An atom moves to the middle of its room, and whatever is beyond it to the far side.
  Tensor apart(const Tensor& u, const Tensor& x) const {
    if (!any(has_atoms)) return u;
    const auto past = [&](const Tensor& on, const Tensor& beyond) {
      return (cast(on, dtype_) + cast(beyond, dtype_)) / 2;
    };
    return u - each(&Feature::low_atom) * past(x <= lowest(), x < lowest()) +
           each(&Feature::high_atom) * past(x >= highest(), x > highest());
  }

  // `across` is from −½ to ½, and `gaussian` is unit noise.
  Tensor dequantised(const Tensor& x, const Tensor& across, const Tensor& gaussian) const {
    Tensor step = each(uniform_width);
    Tensor blur = each(&Feature::blur);
    if (any(has_atoms)) {
      step = where(atom_at(x) > 0, 0, step);
      blur = blur + kBlur * atom_at(x);
    }
    return apart(warped(x + step * across), x) + blur * gaussian;
  }

  Tensor standardised(const Tensor& u) const {
    return clamp((u - each(&Feature::shift_of)) / each(&Feature::scale_of), -kFarthest, kFarthest);
  }

  Tensor unstandardised(const Tensor& z) const {
    return z * each(&Feature::scale_of) + each(&Feature::shift_of);
  }

  // `x` is one-hot already.
  Tensor with_unseen_far(const Tensor& z, const Tensor& x) const {
    if (!any(has_codes)) return z;
    Tensor unseen = which(has_codes) & (x == kUnseen);
    if (any(is_category)) {
      const Tensor none = zeros(x.shape().with(1, std::ssize(units_.features)), dtype_);
      const Tensor hits = scatter_add(none, unsqueeze(indices(units_.column_of_slot()), 0), x, 1);
      unseen = unseen | (which(is_category) & (units_.to_slots(hits) == 0));
    }
    return where(unseen, kUnseenPlace, z);
  }

  Tensor rounded(const Tensor& x) const {
    if (!any(&Feature::step)) return x;
    const Tensor origin =
        each([](const Feature& own) { return own.kind == ColumnKind::flag ? own.bounds.low : 0; });
    // Dividing by 10 gives the nearest number to a decimal, which multiplying by 0.1 does not.
    const Tensor per_unit = each([](const Feature& own) { return own.step > 0 ? 1 / own.step : 1; });
    return where(which(&Feature::step), origin + floor((x - origin) * per_unit + 0.5) / per_unit, x);
  }

  // From [N, D] to [N, C], with the code of each category's largest slot.
  Tensor columns_of(const Tensor& x) const {
    if (!any(is_category)) return x;
    Tensors parts = {x};
    std::vector<int64_t> places;
    for (int64_t first = 0; const Feature& feature : units_.features) {
      places.push_back(is_category(feature) ? x.size(1) + std::ssize(parts) - 1 : first);
      if (is_category(feature)) {
        const Tensor one = slice(x, 1, first, first + 1);
        const Tensor largest = argmax(slice(x, 1, first, first + feature.slots()), 1);
        parts.push_back(where(one == one, unsqueeze(take(tensor(feature.codes, dtype_), largest), 1), one));
      }
      first += feature.slots();
    }
    return take(concat(parts, 1), indices(places), 1);
  }

 private:
  const Units& units_;
  DType dtype_;
};

}  // namespace

Tensor Units::encode(const Tensor& x) const {
  if (features.empty()) return x;
  const Slots slots(*this, x);
  const Tensor values = slots.one_hot(to_slots(x));
  return slots.with_unseen_far(slots.standardised(slots.apart(slots.warped(values), values)), values);
}

Tensor Units::encode(const Tensor& x, const Key& key) const {
  if (features.empty()) return x;
  const Slots slots(*this, x);
  const Tensor values = slots.one_hot(slots.winsorised(to_slots(x)));
  if (!slots.any(&Feature::step) && !slots.any(&Feature::blur) && !slots.any(has_atoms))
    return slots.standardised(slots.warped(values));
  const Tensor across = uniform(values.shape(), key.fold(0), x.dtype()) - 0.5;
  return slots.standardised(slots.dequantised(values, across, normal_like(values, key.fold(1))));
}

Support Units::encode(const Support& rows) const {
  if (features.empty()) return rows;
  const auto corner = [&](const std::vector<double>& row, double side) {
    constexpr double kReach = 3;  // of the Gaussian noise
    const Tensor x = to_slots(unsqueeze(tensor(row), 0));
    const Slots slots(*this, x);
    const Tensor values = where(slots.which(is_category), (side + 1) / 2, slots.winsorised(x));
    return slots.standardised(slots.dequantised(values, scalar(side / 2), scalar(side * kReach))).values();
  };
  return {corner(rows.lowest, -1), corner(rows.highest, 1)};
}

Tensor Units::decode(const Tensor& z) const {
  if (features.empty()) return unit_range ? clamp(z, 0, 1) : z;
  const Slots slots(*this, z);
  const Tensor x = slots.rounded(slots.unwarped(slots.unstandardised(z)));
  return slots.columns_of(clamp(x, slots.lowest(), slots.highest()));
}

Tensor Units::log_jacobian(const Tensor& x) const {
  if (features.empty()) return zeros({x.size(0)}, x.dtype());
  const Slots slots(*this, x);
  const Tensor values = to_slots(x);
  // Uniform noise spreads a probability over a step, which is 1 wherever it is not a density's. Gaussian
  // noise divides it by σ√2π at the peak.
  const Tensor warping = std::numbers::ln2 - log(slots.width()) - log_2cosh(slots.warped(values));
  const Tensor blur = slots.each(&Feature::blur) + kBlur * slots.atom_at(values);
  const Tensor stretch =
      where(blur > 0, log(std::sqrt(2 * std::numbers::pi) * blur), where(slots.which(is_warped), warping, 0));
  const Tensor varies = slots.which([](const Feature& own) { return own.kind != ColumnKind::constant; });
  return sum(where(varies & (values == values), stretch - log(slots.each(&Feature::scale_of)), 0), 1);
}

Tensor Units::log_warp_jacobian(const Tensor& z) const {
  const Slots slots(*this, z);
  const Tensor counts = slots.which([](const Feature& own) { return is_warped(own) && own.blur() == 0; });
  return -sum(where(counts, log_2cosh(slots.unstandardised(z)), 0), 1);
}

std::vector<int64_t> Units::column_of_slot() const {
  std::vector<int64_t> columns;
  for (int64_t column = 0; const Feature& feature : features)
    columns.insert(columns.end(), feature.slots(), column++);
  return columns;
}

Tensor Units::to_slots(const Tensor& x) const {
  return std::ranges::any_of(features, is_category) ? take(x, indices(column_of_slot()), 1) : x;
}

Shape Units::encoded_shape(const Shape& example) const {
  return features.empty() ? example : Shape{std::ssize(column_of_slot())};
}

std::vector<std::string> Units::names() const {
  std::vector<std::string> all;
  for (const Feature& feature : features) {
    if (!feature.name.empty()) all.push_back(feature.name);
  }
  return all;
}

}  // namespace lehr
