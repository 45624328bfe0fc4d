// A derivative is the true one or not finite, never finite and wrong.

#include <support/calculus.h>

#include <random>

namespace lehr::testing {
namespace {

using Real = long double;

bool is_true_or_not_finite(const Tensor& found, const Tensor& truth) {
  return relative_error(where(is_finite(found), found, truth), truth) < 1e-5;
}

TEST_CASE("a zero does not hide an infinity") {
  const auto check = [](const Function& f, double x, int order, double truth) {
    const Function derived = [&](const Tensor& y) { return derivative(f, y, order); };
    CHECK(is_true_or_not_finite(derived(scalar(x)), scalar(truth)));
    CHECK(is_true_or_not_finite(compile(derived)(scalar(x)), scalar(truth)));
  };
  check([](const Tensor& x) { return sqrt(x) * sqrt(x); }, 0, 1, 1);
  check([](const Tensor& x) { return exp(log(x)); }, 0, 1, 1);
  check([](const Tensor& x) { return log(1 + exp(x)); }, 89, 1, 1);
  check([](const Tensor& x) { return sqrt(x * x); }, 1e20, 1, 1);
  check([](const Tensor& x) { return pow(x * x, 0.5); }, 1e20, 1, 1);
  check([](const Tensor& x) { return exp(logsumexp(log(stack({x, x}, 0)))); }, 0, 1, 2);
  // A kink or a tie is no unselected branch.
  check([](const Tensor& x) { return square(relu(sqrt(x))); }, 0, 1, 1);
  check([](const Tensor& x) { return square(abs(sqrt(x))); }, 0, 1, 1);
  check([](const Tensor& x) { return square(maximum(sqrt(x), 0)); }, 0, 1, 1);
  check([](const Tensor& x) { return square(norm(sqrt(x))); }, 0, 1, 1);

  for (const Function& length : std::vector<Function>{[](const Tensor& x) { return sqrt(squared_norm(x)); },
                                                      [](const Tensor& x) { return norm(x); }}) {
    const Function bell = [&](const Tensor& x) { return exp(-square(length(x))); };
    CHECK(is_true_or_not_finite(hessian(bell, zeros({3})), -2 * eye(3)));
    CHECK(is_true_or_not_finite(hvp(bell, zeros({3}), ones({3})), full({3}, -2)));
    CHECK(is_true_or_not_finite(curvature_along(bell, zeros({3}), ones({3})).curvature, scalar(-6)));
  }
}

TEST_CASE("a term does not underflow while its partner is in range") {
  CHECK(std::abs(derivative([](const Tensor& x) { return log(1 + exp(x)); }, scalar(60), 2).item()) < 1e-6);
  CHECK(derivative([](const Tensor& x) { return log(1 / exp(x)); }, scalar(60), 1).item() == near(-1, 1e-6));
  CHECK(derivative([](const Tensor& x) { return log(pow(exp(x), -1)); }, scalar(60), 1).item() ==
        near(-1, 1e-6));
}

TEST_CASE("the derivatives of a power by its exponent, at a base of zero") {
  const auto mixed = [](double b, int order) {
    const Function by_exponent = [&](const Tensor& a) {
      return grad([&](const Tensor& y) { return pow(a, y); }, f64(b));
    };
    return derivative(by_exponent, f64(0), order).item();
  };
  CHECK(mixed(1, 0) == 0);
  CHECK(mixed(1, 1) == -INFINITY);
  CHECK(mixed(2, 1) == 0);
  CHECK(mixed(2, 2) == -INFINITY);
  CHECK_FALSE(std::isfinite(mixed(0, 0)));
}

// Beside each derivative goes the sum of its terms' sizes, which says how much rounding to expect.
struct Exact {
  Jet jet;
  Jet size;
};

Jet sizes_of(const Jet& f) { return {std::abs(f[0]), std::abs(f[1]), std::abs(f[2]), std::abs(f[3])}; }
Jet plus(const Jet& a, const Jet& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]}; }

Jet times(const Jet& a, const Jet& b) {
  return {a[0] * b[0], a[1] * b[0] + a[0] * b[1], a[2] * b[0] + 2 * a[1] * b[1] + a[0] * b[2],
          a[3] * b[0] + 3 * a[2] * b[1] + 3 * a[1] * b[2] + a[0] * b[3]};
}

Jet after(const Jet& f, const Jet& u) {
  return {f[0], f[1] * u[1], f[2] * u[1] * u[1] + f[1] * u[2],
          f[3] * u[1] * u[1] * u[1] + 3 * f[2] * u[1] * u[2] + f[1] * u[3]};
}

struct Composition {
  std::string text;
  Function function;
  std::function<Exact(Real)> exact;
};

Composition random_composition(std::mt19937& random, int depth) {
  if (depth == 0) {
    return {"x", [](const Tensor& x) { return x; }, [](Real x) { return Exact{{x, 1}, {std::abs(x), 1}}; }};
  }
  const Composition a = random_composition(random, depth - 1);
  const auto kind = random() % 10;
  if (kind >= 4) {
    const KnownFunction* f = nullptr;
    // A wave of a huge argument has no digits to compare, and a kink no derivative.
    while (f == nullptr || f->name == "sin" || f->name == "cos" || f->name == "elu")
      f = &known_functions()[random() % known_functions().size()];
    return {fmt::format("{}({})", f->name, a.text),
            [=](const Tensor& x) { return f->function(a.function(x)); },
            [=](Real x) {
              const auto [jet, size] = a.exact(x);
              const Jet outer = f->exact(jet[0]);
              return Exact{after(outer, jet), after(sizes_of(outer), size)};
            }};
  }
  const Composition b = random_composition(random, static_cast<int>(random() % depth));
  if (kind == 0) {
    return {fmt::format("where(x > 0.3, {}, {})", a.text, b.text),
            [=](const Tensor& x) { return where(x > 0.3, a.function(x), b.function(x)); },
            [=](Real x) { return x > 0.3 ? a.exact(x) : b.exact(x); }};
  }
  const auto combine = kind == 1 ? plus : times;
  return {fmt::format("({} {} {})", a.text, kind == 1 ? '+' : '*', b.text),
          [=](const Tensor& x) {
            return kind == 1 ? a.function(x) + b.function(x) : a.function(x) * b.function(x);
          },
          [=](Real x) {
            const Exact left = a.exact(x);
            const Exact right = b.exact(x);
            return Exact{combine(left.jet, right.jet), combine(left.size, right.size)};
          }};
}

// Not at tiny points: a product that underflows to 0 there is rounding, and is not detected.
TEST_CASE("random compositions at poles, at the ends of domains and where f32 overflows or underflows") {
  const Tensor x = tensor({0, 1, -1, 60, -60, 89, -110, 1e20, -1e20});
  const std::vector<double> points = x.values();
  int compared = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    std::mt19937 random(seed);
    const Composition f = random_composition(random, 2 + static_cast<int>(seed % 3));
    const std::vector<double> values = f.function(x).values();
    for (int order = 1; order < 4; ++order) {
      const Function derived = [&](const Tensor& y) { return derivative(f.function, y, order); };
      const std::vector<double> found = (seed % 10 == 0 ? compile(derived)(x) : derived(x)).values();
      for (size_t i = 0; i < points.size(); ++i) {
        // At a singular point the truth is the limit, from whichever side has one.
        const Real step = points[i] == 0 ? 1e-200L : 1e-18L * points[i];
        Exact exact = f.exact(points[i]);
        for (const Real side : {step, -step}) {
          if (!std::isfinite(exact.jet[0] + exact.jet[order])) exact = f.exact(points[i] + side);
        }
        const auto is_near = [&](double number, int k) {
          return std::abs(number - exact.jet[k]) <= 1e-3 * exact.size[k] + 1e-6;
        };
        // A value that is itself wrong has no right derivative.
        if (!std::isfinite(found[i]) || !std::isfinite(exact.jet[0] + exact.jet[order])) continue;
        if (std::isfinite(values[i]) && !is_near(values[i], 0)) continue;
        ++compared;
        if (!is_near(found[i], order)) {
          FAIL_CHECK(fmt::format("derivative {} of {} at {:g} is {:g}, not {:g}", order, f.text, points[i],
                                 found[i], exact.jet[order]));
        }
      }
    }
  }
  CHECK(compared > 20'000);
}

}  // namespace
}  // namespace lehr::testing
