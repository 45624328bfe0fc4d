#include <support/calculus.h>

#include <cfloat>
#include <numbers>

namespace lehr::testing {
namespace {

using Real = long double;

Jet power(Real x, Real b) {
  Jet result{};
  Real factor = 1;
  for (int k = 0; k < 4; ++k) {
    if (factor != 0) result[k] = factor * std::pow(x, b - k);
    factor *= b - k;
  }
  return result;
}

Jet logarithm(Real x, Real value) { return {value, 1 / x, -1 / (x * x), 2 / (x * x * x)}; }

Jet logistic(Real x) {
  const Real s = 1 / (1 + std::exp(-x));
  const Real bell = s / (1 + std::exp(x));
  return {s, bell, -bell * std::tanh(x / 2), bell * (1 - 6 * bell)};
}

Jet normal_cdf(Real x) {
  const Real density = std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi_v<Real>);
  return {std::erfc(-x / std::numbers::sqrt2_v<Real>) / 2, density, -x * density, (x * x - 1) * density};
}

Jet times_argument(Real x, const Jet& f) {
  return {x * f[0], f[0] + x * f[1], 2 * f[1] + x * f[2], 3 * f[2] + x * f[3]};
}

// height·f(width·x), but for a constant.
Jet stretched(Real value, Real height, Real width, const Jet& f) {
  return {value, height * width * f[1], height * width * width * f[2], height * width * width * width * f[3]};
}

Tensor arguments(DType dtype) {
  std::vector<double> values;
  double size = 1e-30;
  while (size < 1e30) {
    values.insert(values.end(), {size, -size});
    size *= size > 1e-3 && size < 1e3 ? 1.02 : 3;
  }
  return tensor(values, dtype);
}

}  // namespace

Tensor derivative(const Function& f, const Tensor& x, int order) {
  return order == 0 ? f(x) : grad([&](const Tensor& y) { return sum(derivative(f, y, order - 1)); }, x);
}

const std::vector<KnownFunction>& known_functions() {
  constexpr Real kRoot2 = std::numbers::sqrt2_v<Real>;
  static const std::vector<KnownFunction> kFunctions = {
      {"exp", exp, [](Real x) { return Jet{std::exp(x), std::exp(x), std::exp(x), std::exp(x)}; }},
      {"log", log, [](Real x) { return logarithm(x, std::log(x)); }},
      {"log1p", log1p, [](Real x) { return logarithm(1 + x, std::log1p(x)); }},
      {"sqrt", sqrt, [](Real x) { return power(x, 0.5); }},
      {"square", square, [](Real x) { return power(x, 2); }},
      {"reciprocal", [](const Tensor& x) { return 1 / x; }, [](Real x) { return power(x, -1); }},
      {"pow1", [](const Tensor& x) { return pow(x, 1); }, [](Real x) { return power(x, 1); }},
      {"pow1.5", [](const Tensor& x) { return pow(x, 1.5); }, [](Real x) { return power(x, 1.5); }},
      {"pow-1", [](const Tensor& x) { return pow(x, -1); }, [](Real x) { return power(x, -1); }},
      {"sin", sin, [](Real x) { return Jet{std::sin(x), std::cos(x), -std::sin(x), -std::cos(x)}; }},
      {"cos", cos, [](Real x) { return Jet{std::cos(x), -std::sin(x), -std::cos(x), std::sin(x)}; }},
      {"tanh", tanh, [](Real x) { return stretched(std::tanh(x), 2, 2, logistic(2 * x)); }},
      {"erf", erf, [](Real x) { return stretched(std::erf(x), 2, kRoot2, normal_cdf(kRoot2 * x)); }},
      {"sigmoid", sigmoid, logistic},
      {"softplus", softplus,
       [](Real x) {
         const Jet s = logistic(x);
         return Jet{x > 100 ? x : std::log1p(std::exp(x)), s[0], s[1], s[2]};
       }},
      {"elu", elu,
       [](Real x) { return x > 0 ? Jet{x, 1} : Jet{std::expm1(x), std::exp(x), std::exp(x), std::exp(x)}; }},
      {"silu", silu, [](Real x) { return times_argument(x, logistic(x)); }},
      {"gelu", gelu, [](Real x) { return times_argument(x, normal_cdf(x)); }},
  };
  return kFunctions;
}

std::map<std::string, double> formula_errors(DType dtype) {
  const bool single = dtype == DType::f32;
  const Real epsilon = single ? FLT_EPSILON : DBL_EPSILON;
  const Real smallest = single ? FLT_MIN : DBL_MIN;
  const Real largest = single ? FLT_MAX : DBL_MAX;
  const Tensor x = arguments(dtype);
  const std::vector<double> points = x.values();
  std::map<std::string, double> errors;
  for (const auto& [name, function, exact] : known_functions()) {
    for (int order = 0; order < 4; ++order) {
      const std::vector<double> got = derivative(function, x, order).values();
      double& worst = errors[fmt::format("{}, order {}", name, order)];
      for (size_t i = 0; i < points.size(); ++i) {
        const Jet jet = exact(points[i]);
        // Nothing is asked outside the domain, or where a lower order comes near to overflowing.
        if (!std::all_of(jet.begin(), jet.begin() + order + 1,
                         [&](Real d) { return std::abs(d) < largest / 8; }))
          continue;
        const Real moved = exact(points[i] * (1 + epsilon))[order];
        const Real unit = epsilon * std::abs(jet[order]) + std::abs(moved - jet[order]) + smallest;
        worst =
            std::max<double>(worst, std::isfinite(got[i]) ? std::abs(got[i] - jet[order]) / unit : INFINITY);
      }
    }
  }
  return errors;
}

double pow_error() {
  const Tensor bases =
      concat({arange(65, DType::f32) - 32, linspace(0.5, 1.5, 101), tensor({1e-40, 1e-9, 3e38})}, 0);
  const Tensor exponents = concat({arange(161, DType::f32) / 4 - 20, tensor({-149, 0.1, 127, 1e4})}, 0);
  const std::vector<double> got = pow(unsqueeze(bases, 1), exponents).values();
  const std::vector<double> raised_to = exponents.values();
  auto next = got.begin();
  double worst = 0;
  for (const Real base : bases.values()) {
    for (const Real exponent : raised_to) {
      const Real exact = std::pow(base, exponent);
      const auto rounded = static_cast<float>(exact);
      const double found = *next++;
      if (found == rounded || (std::isnan(found) && std::isnan(rounded))) continue;
      if (rounded == exact || !std::isfinite(found - rounded)) return INFINITY;
      const float ulp = std::abs(rounded - std::nextafter(rounded, static_cast<float>(found)));
      worst = std::max<double>(worst, std::abs(found - exact) / ulp);
    }
  }
  return worst;
}

}  // namespace lehr::testing
