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
#include <numbers>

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

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

template <size_t kCount>
HWY_INLINE Real polynomial(Real x, const double (&highest_first)[kCount]) {
  Vector total = Real(highest_first[0]).lanes;
  LEHR_UNROLL
  for (size_t i = 1; i < kCount; ++i) total = hn::MulAdd(total, x.lanes, Real(highest_first[i]).lanes);
  return total;
}

// eˣ as 2^power · (1 + excess). Activations spend their time here, and this takes half the instructions of
// Highway's Exp.
struct Exponential {
  HWY_INLINE explicit Exponential(Real x) {
    constexpr double kSeries[] = {1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1};
    constexpr float kLog2High = 0.693359375F;  // Its few bits make the product with `power` exact.
    constexpr auto kLog2Low = static_cast<float>(std::numbers::ln2 - kLog2High);
    const Real bounded = select(x < Real(-105), Real(-105), select(Real(90) < x, Real(90), x));
    power = hn::Round((bounded * Real(std::numbers::log2e)).lanes);
    const Real rest =
        hn::NegMulAdd(power, splat(kLog2Low), hn::NegMulAdd(power, splat(kLog2High), bounded.lanes));
    excess = (rest * polynomial(rest, kSeries)).lanes;
  }

  HWY_INLINE Vector scale(Vector value) const {
#if HWY_TARGET == HWY_AVX3
    return hn::MulByFloorPow2(value, power);  // one instruction
#else
    // In two halves, each of which fits an exponent's bits.
    const hn::ScalableTag<std::int32_t> integers;
    const auto whole = hn::ConvertTo(integers, power);
    const auto half = hn::ShiftRight<1>(whole);
    const auto bias = hn::Set(integers, 127);
    value = hn::Mul(value, hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::Add(half, bias))));
    return hn::Mul(value, hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::Add(hn::Sub(whole, half), bias))));
#endif
  }

  Vector power;
  Vector excess;
};

HWY_INLINE Real exp(Real x) {
  const Exponential parts(x);
  return parts.scale(hn::Add(parts.excess, splat(1)));
}

// For x up to 88, which is all that the formulas use.
HWY_INLINE Real expm1(Real x) {
  const Exponential parts(x);
  const Vector factor = parts.scale(splat(1));
  return hn::MulAdd(factor, parts.excess, hn::Sub(factor, splat(1)));
}

// Highway's functions hold on a limited range. These wrappers supply the rest, infinities and NaN included.
HWY_INLINE Real logarithm_with_edges(Real argument, Real inside) {
  const Real outside = select(argument == Real(0), Real(-kInfinity), Real(kNan));
  return select(Real(0) < argument, select(argument < Real(kInfinity), inside, argument), outside);
}
HWY_INLINE Real log(Real x) { return logarithm_with_edges(x, hn::Log(kFloats, x.lanes)); }
HWY_INLINE Real log1p(Real x) { return logarithm_with_edges(x + Real(1), hn::Log1p(kFloats, x.lanes)); }

HWY_INLINE Real tanh(Real x) {
  const Real shortfall = expm1(Real(-2) * abs(x));
  return hn::CopySign((shortfall / (shortfall + Real(2))).lanes, x.lanes);
}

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

// The tail beyond a is exp(−a²/2) times a smooth function of t = 1/(1 + 0.3·a). The polynomial interpolates
// that at Chebyshev's points for a up to 15, to a relative 5e-9.
HWY_INLINE Real normal_cdf(Real x) {
  constexpr double kTail[] = {-0.0209846694,
                              0.114402112,
                              -0.232835483,
                              0.197921644,
                              -0.0844812823,
                              0.0988308412,
                              0.0774857707,
                              0.110423197,
                              0.119550118,
                              0.11968775,
                              0};
  const Real tail = polynomial(Real(1) / (Real(1) + Real(0.3) * abs(x)), kTail) * exp(Real(-0.5) * x * x);
  return select(x < Real(0), tail, Real(1) - tail);
}

// The Maclaurin series near zero, and the normal distribution's tail beyond.
HWY_INLINE Real erf(Real x) {
  constexpr double kSeries[] = {-1.0 / 75600, 1.0 / 9360, -1.0 / 1320, 1.0 / 216,
                                -1.0 / 42,    1.0 / 10,   -1.0 / 3,    1};
  const Real near = Real(1.1283791670955126) * x * polynomial(x * x, kSeries);
  const Real far = Real(1) - Real(2) * normal_cdf(Real(-std::numbers::sqrt2) * abs(x));
  return select(abs(x) < Real(0.75), near, hn::CopySign(far.lanes, x.lanes));
}

// exp(y·log x) for a finite x > 0. The product magnifies the logarithm's rounding, so this computes in f64,
// and a result that f32 can hold is exact.
HWY_INLINE Real positive_power(Real x, Real y) {
  const hn::ScalableTag<double> doubles;
  const hn::Half<hn::ScalableTag<float>> half;
  const auto power = [&](auto base, auto exponent) HWY_ATTR {
    const auto logarithm = hn::Mul(exponent, hn::Log(doubles, base));
    const auto bounded = hn::Clamp(logarithm, hn::Set(doubles, -200), hn::Set(doubles, 200));
    return hn::DemoteTo(half, hn::Exp(doubles, bounded));
  };
  return hn::Combine(kFloats,
                     power(hn::PromoteUpperTo(doubles, x.lanes), hn::PromoteUpperTo(doubles, y.lanes)),
                     power(hn::PromoteLowerTo(doubles, x.lanes), hn::PromoteLowerTo(doubles, y.lanes)));
}

HWY_INLINE Real pow(Real x, Real y) {
  // At zeros, infinities and NaN only the sign of y·log|x| matters.
  const Real growth = y * logarithm_with_edges(abs(x), abs(x) - Real(1));
  const Real edge = select(Real(0) < growth, Real(kInfinity), select(growth < Real(0), Real(0), growth));
  const Real size = select(abs(x) == Real(1) || y == Real(0), Real(1),
                           select(abs(growth) < Real(kInfinity), positive_power(abs(x), y), edge));
  const Real half = y * Real(0.5);
  const Real fractional = select(x < Real(0), select(x == Real(-kInfinity), size, Real(kNan)), size);
  return select(floor(half) == half, size,
                select(floor(y) == y, hn::CopySign(size.lanes, x.lanes), fractional));
}

#include <lehr/ops/scalar/formulas-inl.h>

}  // namespace lehr::cpu::HWY_NAMESPACE::formula
HWY_AFTER_NAMESPACE();

#endif
