#include <lehr/train/data/fit_feature.h>

#include <lehr/ops/error.h>
#include <lehr/train/data/formats/dates.h>
#include <lehr/train/data/tails.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace lehr {
namespace {

using Values = std::vector<double>;

constexpr double kEpsilon = std::numeric_limits<float>::epsilon();

struct Moments {
  double mean = 0;
  double standard_deviation = 0;
};

template <class Map = std::identity>
Moments moments_of(const Values& values, const Map& map = {}) {
  // Welford's running mean and sum of squared differences from it.
  double mean = 0;
  double squares = 0;
  double count = 0;
  for (const double value : values) {
    const double mapped = map(value);
    const double difference = mapped - mean;
    mean += difference / ++count;
    squares += difference * (mapped - mean);
  }
  return {mean, std::sqrt(squares / count)};
}

// With a standard deviation of 0 for a constant.
Moments checked_moments(const Values& values) {
  const auto [mean, standard_deviation] = moments_of(values);
  const double rounding = std::abs(mean) * kEpsilon;
  // What arithmetic in f64 leaves of a constant is still a constant.
  if (standard_deviation <= 1e-6 * rounding) return {mean, 0};
  require(standard_deviation > 4 * rounding,
          "varies by only {:g} around {:g}, which f32 cannot tell apart: subtract its mean first",
          standard_deviation, mean);
  return {mean, standard_deviation};
}

Values inside(Values values, const Interval& interval) {
  std::erase_if(values, [&](double value) { return !interval.contains(value); });
  return values;
}

Interval range_of(const Values& values) {
  const auto [low, high] = std::ranges::minmax(values);
  return {low, high};
}

// Those of `values` that lie between the fences, if any others do not.
Interval tame_range(const Values& values, const Interval& between) {
  const Interval all = range_of(values);
  const Interval tame = range_of(inside(values, between));
  Interval range;
  if (tame.low > all.low) range.low = tame.low;
  if (tame.high < all.high) range.high = tame.high;
  return range;
}

bool lie_on_grid(const Values& values, double step) {
  return std::ranges::all_of(values, [&](double value) {
    const double steps = value / step;
    return std::abs(steps - std::round(steps)) <= (step < 1 ? kEpsilon * std::abs(steps) : 0);
  });
}

// The power of ten that the values were rounded to, if it is coarse enough for a model to notice.
double step_of(const Values& values, double standard_deviation) {
  constexpr std::array kSteps = {1.0, 0.1, 0.01, 1e-3, 1e-4};
  for (const double step : kSteps) {
    if ((step == 1 || step > 1e-3 * standard_deviation) && lie_on_grid(values, step)) return step;
  }
  return 0;
}

// A warp so narrow that any change is far away.
Feature constant(Feature feature, double value) {
  if (feature.kind == ColumnKind::date) {
    feature.codes = {value};
    feature.words = {format_date(value)};
  }
  feature.kind = ColumnKind::constant;
  feature.warp = {value, std::max(1e-6 * std::abs(value), 1e-12)};
  feature.scale = 0.25;
  feature.bounds = feature.tame = {value, value};
  return feature;
}

Feature with_codes(Feature feature, const Values& values) {
  std::map<double, double> counts;
  for (const double value : values) ++counts[value];
  if (feature.codes.empty()) std::ranges::copy(counts | std::views::keys, std::back_inserter(feature.codes));
  if (feature.codes.size() == 1) return constant(feature, feature.codes[0]);
  Values shares;
  for (const double code : feature.codes) shares.push_back(counts[code] / static_cast<double>(values.size()));
  if (feature.kind == ColumnKind::category) {
    feature.shares = shares;
    return feature;
  }
  require(shares.size() == 2, "has {} different values, so it is no flag: make it a category in `kinds`",
          shares.size());
  feature.bounds = feature.tame = range_of(feature.codes);
  feature.step = feature.bounds.high - feature.bounds.low;
  feature.shift = std::lerp(feature.codes[0], feature.codes[1], shares[1]);
  feature.scale = feature.step * std::sqrt(shares[1] * (1 - shares[1]) + kBlur * kBlur);
  return feature;
}

// How a column ends on one side.
struct End {
  End(const Values& values, double extreme) {
    double next = std::numeric_limits<double>::infinity();
    for (const double value : values) {
      if (value != extreme && std::abs(value - extreme) < std::abs(next - extreme)) next = value;
    }
    const int64_t count = std::ranges::count(values, extreme);
    is_bound = count >= std::max<int64_t>(5, std::ssize(values) / 100);
    is_atom = is_bound && count >= 4 * std::ranges::count(values, next);
  }

  bool is_bound;  // many rows lie on it, and none beyond
  bool is_atom;   // far more than on the next value
};

Interval bounds_of(const Values& values, std::optional<ColumnKind> kind, double step) {
  const Interval range = range_of(values);
  if (kind == ColumnKind::bounded || kind == ColumnKind::date) return range;
  Interval bounds;
  if (range.low >= 0) bounds.low = step > 0 ? std::min(range.low, step) : range.low / 2;
  if (range.low >= 0 && range.high <= 1 && !kind) bounds = {0, 1};
  if (End(values, range.low).is_bound) bounds.low = range.low;
  if (End(values, range.high).is_bound) bounds.high = range.high;
  return bounds;
}

ColumnKind kind_of(const Feature& feature) {
  if (feature.step == 1) return ColumnKind::whole;
  if (std::isfinite(feature.bounds.high)) return ColumnKind::bounded;
  if (feature.bounds.low >= 0) return ColumnKind::positive;
  return std::isfinite(feature.bounds.low) ? ColumnKind::bounded : ColumnKind::real;
}

// Sets the warp and the atoms. `usual` is without gross errors.
void shape_tails(Feature& feature, const Values& usual, double standard_deviation) {
  const Interval range = range_of(usual);
  // Small counts are spread widely enough by their own steps.
  const bool fine = standard_deviation > 4 * feature.step;
  const bool low_atom = fine && End(usual, range.low).is_atom;
  const bool high_atom = fine && End(usual, range.high).is_atom;
  Values between = usual;
  std::erase_if(between,
                [&](double x) { return (low_atom && x == range.low) || (high_atom && x == range.high); });
  feature.warp = taming_warp(between, feature.step);
  const double room = moments_of(usual, feature.warp).standard_deviation;
  feature.low_atom = low_atom ? room : 0;
  feature.high_atom = high_atom ? room : 0;
}

// So that the dequantised values have mean 0 and variance 1.
void standardise(Feature& feature, const Values& values) {
  double noise = 0;
  const Moments moments = moments_of(values, [&](double x) {
    const double low = x == feature.bounds.low ? feature.low_atom : 0;
    const double high = x == feature.bounds.high ? feature.high_atom : 0;
    const double width = feature.step * feature.warp.derivative(x);
    noise += low + high > 0 ? std::pow(kBlur * (low + high), 2) : width * width / 12;
    return feature.warp(x) + (high - low) / 2;
  });
  // The rounding of a real is too fine to count.
  if (feature.step < 1 && feature.low_atom + feature.high_atom == 0) noise = 0;
  feature.shift = moments.mean;
  feature.scale =
      std::hypot(moments.standard_deviation, std::sqrt(noise / static_cast<double>(values.size())));
}

Feature numeric(Feature feature, const Values& values, std::optional<ColumnKind> kind) {
  const Values usual = inside(values, fences(values));
  const auto [mean, standard_deviation] = checked_moments(usual);
  if (standard_deviation == 0) return constant(feature, mean);
  if (kind != ColumnKind::real) {
    feature.step = step_of(usual, standard_deviation);
    if (feature.step > 0 && feature.decimals < 0)
      feature.decimals = static_cast<int>(std::lround(-std::log10(feature.step)));
    if (!kind && feature.step == 1 && range_of(usual) == Interval{0, 1}) {
      feature.kind = ColumnKind::flag;
      return with_codes(feature, usual);
    }
    require(feature.step == 1 || (kind != ColumnKind::whole && kind != ColumnKind::date),
            "has fractions, so `kinds` cannot make it {}", kind.value_or(ColumnKind::whole));
    require(kind != ColumnKind::positive || range_of(usual).low >= 0,
            "has negative values, so `kinds` cannot make it positive");
    if (feature.step == 1 && (kind == ColumnKind::positive || kind == ColumnKind::bounded)) feature.step = 0;
    feature.bounds = bounds_of(usual, kind, feature.step);
    shape_tails(feature, usual, standard_deviation);
  }
  feature.kind = kind.value_or(kind_of(feature));
  // What was far out in a heavy tail may be ordinary once that is warped.
  const Interval between = fences(values, feature.warp);
  feature.tame = tame_range(
      values, {std::max(between.low, feature.bounds.low), std::min(between.high, feature.bounds.high)});
  standardise(feature, inside(values, feature.tame));
  return feature;
}

}  // namespace

Feature fit_feature(const Feature& read, const Values& values, std::optional<ColumnKind> asked,
                    Inference inference) {
  require(!values.empty(), "has no values to learn from: leave it out");
  if (inference == Inference::legacy) {
    const auto [mean, standard_deviation] = checked_moments(values);
    return standardised_feature(read.name, mean, standard_deviation);
  }
  Feature feature{.name = read.name, .words = read.words, .decimals = read.decimals};
  if (!asked && (!read.words.empty() || read.kind == ColumnKind::category || read.kind == ColumnKind::date))
    asked = read.kind == ColumnKind::constant ? ColumnKind::flag : read.kind;
  if (!asked && inference == Inference::real) asked = ColumnKind::real;
  feature.kind = asked.value_or(ColumnKind::real);
  if (asked != ColumnKind::flag && asked != ColumnKind::category) return numeric(feature, values, asked);
  feature.codes = read.codes;
  return with_codes(feature, values);
}

Feature adapted_feature(Feature feature, Values values, Inference inference) {
  if (!feature.codes.empty()) {
    if (feature.kind == ColumnKind::flag && feature.words.empty()) values = inside(values, fences(values));
    const auto is_known = [&](double value) { return std::ranges::count(feature.codes, value) > 0; };
    require(std::ranges::all_of(values, is_known),
            "has a value that the model has no place for: train without `init`");
    return feature;
  }
  const auto is_valid = [&](double x) {
    return static_cast<float>(x) == static_cast<float>(feature.bounds.low);
  };
  if (feature.bounds.low == feature.bounds.high)
    return std::ranges::all_of(values, is_valid) ? feature : fit_feature(feature, values, {}, inference);
  if (values.empty() || inference == Inference::legacy) return feature;

  feature.tame = tame_range(values, fences(values, feature.warp));
  values = inside(values, feature.tame);
  const Interval range = range_of(values);
  const Interval wanted = bounds_of(values, feature.kind, feature.step);
  if (range.low < feature.bounds.low)
    std::tie(feature.bounds.low, feature.low_atom) = std::pair(wanted.low, 0);
  if (range.high > feature.bounds.high)
    std::tie(feature.bounds.high, feature.high_atom) = std::pair(wanted.high, 0);
  if (feature.step > 0 && !lie_on_grid(values, feature.step))
    std::tie(feature.step, feature.decimals) = std::pair(0, -1);
  if (feature.kind != ColumnKind::real && feature.kind != ColumnKind::date) feature.kind = kind_of(feature);
  return feature;
}

}  // namespace lehr
