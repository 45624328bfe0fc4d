// The scalar formulas over vectors, right for every f32 value. Highway includes this once per target.
#if defined(LEHR_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LEHR_MATH_INL_H
#undef LEHR_MATH_INL_H
#else
#define LEHR_MATH_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <lehr/ops/cpu/vector-inl.h>

#include <cmath>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE::formula {

struct Real {
  HWY_INLINE Real(Vector values) : lanes(values) {}
  HWY_INLINE explicit Real(double value) : lanes(splat(static_cast<float>(value))) {}
  Vector lanes;
};

struct Truth {
  hn::Mask<hn::ScalableTag<float>> lanes;
};

HWY_INLINE Real operator-(Real x) { return hn::Neg(x.lanes); }
HWY_INLINE Real operator+(Real a, Real b) { return hn::Add(a.lanes, b.lanes); }
HWY_INLINE Real operator-(Real a, Real b) { return hn::Sub(a.lanes, b.lanes); }
HWY_INLINE Real operator*(Real a, Real b) { return hn::Mul(a.lanes, b.lanes); }
HWY_INLINE Real operator/(Real a, Real b) { return hn::Div(a.lanes, b.lanes); }
HWY_INLINE Truth operator<(Real a, Real b) { return {hn::Lt(a.lanes, b.lanes)}; }
HWY_INLINE Truth operator<=(Real a, Real b) { return {hn::Le(a.lanes, b.lanes)}; }
HWY_INLINE Truth operator==(Real a, Real b) { return {hn::Eq(a.lanes, b.lanes)}; }
HWY_INLINE Truth operator||(Truth a, Truth b) { return {hn::Or(a.lanes, b.lanes)}; }
HWY_INLINE Real select(Truth condition, Real a, Real b) {
  return hn::IfThenElse(condition.lanes, a.lanes, b.lanes);
}
HWY_INLINE Real abs(Real x) { return hn::Abs(x.lanes); }
HWY_INLINE Real floor(Real x) { return hn::Floor(x.lanes); }
HWY_INLINE Real sqrt(Real x) { return hn::Sqrt(x.lanes); }

// Highway's functions hold on a limited range. The wrappers supply the rest, infinities and NaN included.
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

HWY_INLINE Real exp(Real x) { return select(x < Real(100), hn::Exp(kFloats, x.lanes), x + Real(kInfinity)); }
HWY_INLINE Real expm1(Real x) {
  return select(x < Real(100), hn::Expm1(kFloats, x.lanes), x + Real(kInfinity));
}

HWY_INLINE Real logarithm_with_edges(Real argument, Real inside) {
  const Real outside = select(argument == Real(0), Real(-kInfinity), Real(kNan));
  return select(Real(0) < argument, select(argument < Real(kInfinity), inside, argument), outside);
}
HWY_INLINE Real log(Real x) { return logarithm_with_edges(x, hn::Log(kFloats, x.lanes)); }
HWY_INLINE Real log1p(Real x) { return logarithm_with_edges(x + Real(1), hn::Log1p(kFloats, x.lanes)); }

HWY_INLINE Real tanh(Real x) { return select(x == x, hn::Tanh(kFloats, x.lanes), x); }

HWY_NOINLINE inline Real lane_by_lane(Real x, double (*function)(double)) {
  float values[kLanes];
  store(x.lanes, values);
  for (float& value : values) value = static_cast<float>(function(value));
  return load(values);
}

HWY_INLINE bool is_moderate_angle(Real x) { return hn::AllTrue(kFloats, (abs(x) < Real(1000)).lanes); }
HWY_INLINE Real sin(Real x) {
  return is_moderate_angle(x) ? hn::Sin(kFloats, x.lanes) : lane_by_lane(x, std::sin);
}
HWY_INLINE Real cos(Real x) {
  return is_moderate_angle(x) ? hn::Cos(kFloats, x.lanes) : lane_by_lane(x, std::cos);
}

template <size_t kCount>
HWY_INLINE Real polynomial(Real x, const double (&highest_first)[kCount]) {
  Vector total = hn::Zero(kFloats);
  LEHR_UNROLL
  for (const double coefficient : highest_first) total = hn::MulAdd(total, x.lanes, Real(coefficient).lanes);
  return total;
}

// The Maclaurin series near zero, and Abramowitz and Stegun's 7.1.26 beyond.
HWY_INLINE Real erf(Real x) {
  constexpr double kSeries[] = {-1.0 / 75600, 1.0 / 9360, -1.0 / 1320, 1.0 / 216,
                                -1.0 / 42,    1.0 / 10,   -1.0 / 3,    1};
  constexpr double kTail[] = {1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0};
  const Real near = Real(1.1283791670955126) * x * polynomial(x * x, kSeries);
  const Real far =
      Real(1) - polynomial(Real(1) / (Real(1) + Real(0.3275911) * abs(x)), kTail) * exp(-(x * x));
  return select(abs(x) < Real(0.75), near, hn::CopySign(far.lanes, x.lanes));
}

HWY_INLINE Real pow(Real x, Real y) {
  const Real size = select(abs(x) == Real(1) || y == Real(0), Real(1), exp(y * log(abs(x))));
  const Real half = y * Real(0.5);
  const Real fractional = select(x < Real(0), select(x == Real(-kInfinity), size, Real(kNan)), size);
  return select(floor(half) == half, size,
                select(floor(y) == y, hn::CopySign(size.lanes, x.lanes), fractional));
}

#include <lehr/ops/scalar/formulas-inl.h>

}  // namespace lehr::cpu::HWY_NAMESPACE::formula
HWY_AFTER_NAMESPACE();

#endif
