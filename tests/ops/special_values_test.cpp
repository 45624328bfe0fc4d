#include <support/calculus.h>

#include <cfloat>

namespace lehr::testing {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Tensor awkward_values() {
  std::vector<double> values = {0, kNan};
  for (const double size : {1e-30, 1e-8, 1e-3, 0.3, 0.5, 0.76, 1.0, 2.0, 3.0, 9.0, 20.0, 80.0, 88.5, 89.0,
                            110.0, 999.0, 1e5, 1e30, kInf}) {
    values.insert(values.end(), {size, -size});
  }
  return tensor(values);
}

// Element by element, so that small results count as much as large ones.
void check_each(const Tensor& actual, const Tensor& exact, double tolerance, double floor = FLT_MIN) {
  const std::vector<double> got = actual.values();
  const std::vector<double> wanted = exact.values();
  for (size_t i = 0; i < got.size(); ++i) {
    const bool same =
        got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i])) ||
        (std::isfinite(wanted[i]) && std::abs(got[i] - wanted[i]) <= tolerance * std::abs(wanted[i]) + floor);
    if (!same) FAIL_CHECK(fmt::format("element {} is {} instead of {}", i, got[i], wanted[i]));
  }
  CHECK(got.size() == wanted.size());
}

TEST_CASE("vector formulas are right to a few ulps everywhere, infinities and NaN included") {
  const Tensor x = concat({awkward_values(), linspace(-12, 12, 4001)}, 0);
  using Unary = Tensor (*)(const Tensor&);
  const std::map<std::string, Unary> functions = {
      {"exp", exp},     {"log", log},   {"log1p", log1p},     {"sqrt", sqrt},
      {"tanh", tanh},   {"erf", erf},   {"sigmoid", sigmoid}, {"softplus", softplus},
      {"elu", elu},     {"silu", silu}, {"relu", relu},       {"sign", sign},
      {"floor", floor}, {"abs", abs},   {"sin", sin},         {"cos", cos}};
  for (const auto& entry : functions) {
    INFO(entry.first);
    const bool has_roots = entry.first == "sin" || entry.first == "cos";
    check_each(entry.second(x), entry.second(x.to(Device::reference)), 1e-6,
               has_roots ? 1e-7 : 100 * FLT_MIN);
  }
}

TEST_CASE("each formula and its derivatives have a small relative error, in the tails and near zero") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    for (const auto& [name, error] : formula_errors(dtype))
      CHECK_MESSAGE(error <= 4, fmt::format("{} in {}", name, dtype));
  }
  CHECK(gelu(scalar(-5.25)).item() == near(-3.9926043e-7, 1e-6));
  CHECK(gelu(scalar(-7)).item() == near(-8.9586878e-12, 1e-6));
  CHECK(gelu(f64(-9.5)).item() == near(-9.96978932e-21));
}

TEST_CASE("pow is exact where f32 holds the result, and otherwise within an ulp") {
  CHECK(pow(tensor({8, 7}), tensor({5, 1})).values() == std::vector<double>{32768, 7});
  CHECK(pow_error() <= 1);
}

TEST_CASE("two-operand formulas follow the C library at the edges") {
  const Tensor a = unsqueeze(awkward_values(), 1);
  const Tensor b = awkward_values();
  using Binary = Tensor (*)(const Operand&, const Operand&);
  for (const Binary f : std::initializer_list<Binary>{pow, minimum, maximum, operator/, operator<=, operator==}) {
    check_each(f(a, b), f(a.to(Device::reference), b.to(Device::reference)), 2e-7);
  }
}

TEST_CASE("a NaN survives max, and wins argmax") {
  for (const int64_t position : {0, 17, 36}) {
    const Tensor x = where(arange(37) == static_cast<double>(position), kNan, arange(37, DType::f32));
    CHECK(std::isnan(max(x).item()));
    CHECK(std::isnan(max(unsqueeze(x, 1) * ones({2}), 0).values()[1]));
    CHECK(argmax(x).item() == position);
  }
}

TEST_CASE("a long f32 sum stays accurate, and the same for any number of threads") {
  const Tensor x = uniform({3'000'001}, Key(1));
  const double total = sum(x).item();
  CHECK(total == near(sum(x.to(Device::reference)).item(), 3e-7));
  const ThreadCount threads(3);
  CHECK(sum(x).item() == total);
}

}  // namespace
}  // namespace lehr::testing
