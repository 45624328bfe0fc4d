#include <support/testing.h>

namespace lehr::testing {
namespace {

Tensor field(const Tensor& x) { return tanh(matmul(normal({4, 3}, Key(1), DType::f64), x)) * sum(x); }
Tensor height(const Tensor& x) { return logsumexp(field(x)); }

TEST_CASE("vjp, jvp, hvp, jacobian and hessian agree with each other") {
  for (int seed = 0; seed < 10; ++seed) {
    const Generator generator(seed);
    const Tensor x = normal({3}, generator.next(), DType::f64);
    const Tensor tangent = normal_like(x, generator.next());
    const Tensor cotangent = normal_like(field(x), generator.next());
    const Tensor matrix = jacobian(field, x);
    CHECK_CLOSE(jvp(field, x, tangent).gradient, matmul(matrix, tangent), 1e-12);
    CHECK_CLOSE(vjp(field, x, cotangent).gradient, matmul(cotangent, matrix), 1e-12);
    CHECK_CLOSE(jvp(field, x, tangent).value, field(x), 0);
    CHECK_CLOSE(hvp(height, x, tangent), matmul(hessian(height, x), tangent), 1e-12);
    CHECK_PASSES(gradcheck([&](const Tensor& y) { return jvp(field, y, tangent).gradient; }, x, 2));
  }
}

TEST_CASE("curvature_along sees through sums that share a gradient, and respects what tapes cannot see") {
  const MultiFunction cube = custom_op(
      "cube", [](const Tensors& x) { return pow(x[0], 3); },
      [](const Tensors& x, const Tensor&, const Tensor& g) { return Tensors{3 * g * square(x[0])}; });
  const auto at_three = [](const Function& f) {
    return curvature_along(f, f64(3), f64(2)).curvature.item() / 4;
  };
  CHECK(at_three([](const Tensor& x) { return square(square(x) + x * x + x); }) == 2 * 13 * 13 + 2 * 21 * 4);
  CHECK(at_three([&](const Tensor& x) { return cube({2 * x}); }) == 8 * 18);
  const MultiFunction given_its_derivative = custom_op(
      "cube", [](const Tensors& x) { return pow(x[0], 3); },
      [](const Tensors& x, const Tensor&, const Tensor& g) { return Tensors{g * x[1], Tensor()}; });
  CHECK(at_three([&](const Tensor& x) { return given_its_derivative({x, 3 * x * x}); }) == 18);
  CHECK(at_three([](const Tensor& x) { return x * x * stop_gradient(x); }) == 6);
  CHECK(at_three([](const Tensor& x) { return where(x > 5, sqrt(x - 3), x * x); }) == 2);
  CHECK(at_three([](const Tensor& x) { return x; }) == 0);
  CHECK(at_three([](const Tensor&) { return f64(1); }) == 0);
  CHECK_REFUSED(curvature_along(exp, ones({2}), ones({2})), "must return one number");
  CHECK_REFUSED(curvature_along(height, ones({3}), ones({2})), "the direction is f32[2]");
}

TEST_CASE("a Jacobian has the output's axes and then the input's") {
  const Tensor matrix =
      jacobian([](const Tensor& x) { return sum(square(x), 1); }, tensor({1, 2, 3, 4}, {2, 2}));
  CHECK_CLOSE(matrix, tensor({2, 4, 0, 0, 0, 0, 6, 8}, {2, 2, 2}), 0);
}

TEST_CASE("stop_gradient hides a value from every tape") {
  const Function f = [](const Tensor& x) { return x * x * stop_gradient(x); };
  CHECK(grad(f, f64(3)).item() == 18);
  CHECK(hessian(f, f64(3)).item() == 6);
}

TEST_CASE("the same tensor can be two arguments") {
  const Tensor x = f64(3);
  const Tensors gradients = grad([](const Tensors& y) { return y[0] * y[1] * y[1]; }, {x, x});
  CHECK(gradients[0].item() == 9);
  CHECK(gradients[1].item() == 18);
}

TEST_CASE("a tape used by hand") {
  const Tensor x = f64(3);
  Tape tape;
  tape.watch(x);
  const Tensor y = x * x;
  const Tensors gradients = tape.gradient(y * y, {x, y});
  CHECK(gradients[0].item() == 108);
  CHECK(gradients[1].item() == 18);
  CHECK_REFUSED(tape.gradient(y, {f64(1)}), "watch it before using it");
}

TEST_CASE("a custom op is differentiable to any order, and compiles") {
  const MultiFunction log_cosh = custom_op(
      "log_cosh", [](const Tensors& x) { return abs(x[0]) + softplus(-2 * abs(x[0])) - std::log(2); },
      [](const Tensors& x, const Tensor&, const Tensor& g) { return Tensors{g * tanh(x[0])}; });
  const Function f = [&](const Tensor& x) { return sum(log_cosh({x})); };
  CHECK_PASSES(gradcheck(f, normal({5}, Key(0)), 4));
  // At the kink of abs, only the rule can know this.
  CHECK(compile([&](const Tensor& x) { return hessian(f, x); })(scalar(0)).item() == 1);
}

TEST_CASE("a compiled function is replayed under a tape that follows nothing it reads") {
  const Variable weight(scalar(2));
  int runs = 0;
  const auto f = compile([&](const Tensor& x) {
    ++runs;
    return weight * x;
  });
  for (int call = 0; call < 3; ++call) {
    CHECK(grad([&](const Tensor& y) { return y * f(scalar(3)) + f(stop_gradient(y)); }, scalar(1)).item() ==
          6);
  }
  CHECK(runs == 1);
  CHECK(f.stats().kernels == 1);
}

TEST_CASE("a tape sees inside a compiled function that reads what it follows") {
  for (const bool warm : {false, true}) {
    const Variable weight(scalar(2));
    const Tensor captured = scalar(5);
    const auto f = compile([&](const Tensor& x) { return weight * captured * x; });
    if (warm) CHECK(f(scalar(3)).item() == 30);
    for (int call = 0; call < 2; ++call) {
      CHECK(grad(f, scalar(3)).item() == 10);
      CHECK(value_and_grad([&] { return f(scalar(3)); }, {weight}).gradient[0].item() == 15);
      Tape tape;
      tape.watch(captured);
      CHECK(tape.gradient(f(scalar(3)), {captured})[0].item() == 6);
    }
    CHECK(f(scalar(3)).item() == 30);
  }
  Tensor latest;
  const auto squared = compile([&] { return latest * latest; });
  for (const double x : {3, 4}) {
    const auto through_capture = [&](const Tensor& y) {
      latest = y;
      return squared();
    };
    CHECK(grad(through_capture, scalar(x)).item() == 2 * x);
  }
}

TEST_CASE("gradcheck finds the order at which a rule goes wrong") {
  const auto square_with = [](const CustomRule& rule) {
    return custom_op("square", [](const Tensors& x) { return square(x[0]); }, rule);
  };
  const Tensors x = {normal({4}, Key(0))};
  const auto off =
      square_with([](const Tensors& y, const Tensor&, const Tensor& g) { return Tensors{2.001 * g * y[0]}; });
  CHECK(gradcheck(off, x).failure.starts_with("order 1: input 0"));
  const auto frozen = square_with(
      [](const Tensors& y, const Tensor&, const Tensor& g) { return Tensors{2 * g * stop_gradient(y[0])}; });
  CHECK_PASSES(gradcheck(frozen, x, 1));
  CHECK(gradcheck(frozen, x, 2).failure.starts_with("order 2"));
  const auto misshapen =
      square_with([](const Tensors&, const Tensor&, const Tensor& g) { return Tensors{sum(g)}; });
  CHECK_REFUSED(gradcheck(misshapen, x), "square: input 0 is f64[4] on cpu but the rule's gradient is f64[]");
}

TEST_CASE("misuse is named") {
  CHECK_REFUSED(grad(exp, ones({2})), "must return one number, but its shape is [2]");
  CHECK_REFUSED(grad(exp, arange(1)), "only f32 and f64 tensors have gradients");
  CHECK_REFUSED(vjp(exp, ones({2}), ones({3})), "the cotangent is f32[3]");
  CHECK_REFUSED(jvp(exp, ones({2}), ones({3})), "the tangent is f32[3]");
  CHECK_FALSE(Tape::any_recording());
}

}  // namespace
}  // namespace lehr::testing
