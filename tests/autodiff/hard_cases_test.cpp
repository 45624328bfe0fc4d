// Kinds of input on which other engines have gone wrong.

#include <lehr/ops/backend.h>
#include <support/calculus.h>

namespace lehr::testing {
namespace {

using testing::derivative;

double derivative(const Function& f, double x, int order) { return derivative(f, f64(x), order).item(); }

TEST_CASE("activations keep their derivatives at zero and in the tails") {
  CHECK(derivative(softplus, 0, 1) == 0.5);
  CHECK(softplus(scalar(100)).item() == 100);
  CHECK(derivative(softplus, scalar(100), 1).item() == 1);
  CHECK(derivative(softplus, 38, 2) == near(3.1391328e-17));
  CHECK(derivative(silu, 41, 2) == near(-6.0952405e-17));
  CHECK(derivative([](const Tensor& x) { return 3 * elu(-x); }, 0.5, 2) == near(1.819592, 1e-6));
  CHECK(derivative(elu, -40, 3) == near(std::exp(-40)));
  CHECK(derivative(tanh, 20, 1) == near(4 * std::exp(-40)));
  for (const Function& f : std::vector<Function>{softplus, sigmoid, silu, elu, tanh, gelu}) {
    for (const double far : {-1e30, -1000.0, 1000.0, 1e30}) CHECK(derivative(f, scalar(far), 3).item() == 0);
  }
}

TEST_CASE("logsumexp far from zero") {
  const auto against_zero = [](const Tensor& t) { return logsumexp(stack({t, zeros_like(t)}, 0)); };
  CHECK(derivative(against_zero, -900, 2) == 0);
  CHECK(derivative(against_zero, 900, 1) == 1);
  CHECK(derivative(against_zero, 0, 2) == 0.25);
  CHECK(logsumexp(log(zeros({3}))).item() == -INFINITY);
}

TEST_CASE("entries of minus infinity drop out of logsumexp and softmax") {
  const auto among = [](const Tensor& t) { return stack({t, f64(-INFINITY), f64(0)}, 0); };
  const auto nested = [](const Tensor& t) {
    return logsumexp(logsumexp(
        t * tensor({1, 1, 0}, {3, 1}, DType::f64) + log(tensor({1, 0, 0, 0, 0, 1}, {3, 2}, DType::f64)), 1));
  };
  for (int order = 0; order < 4; ++order) {
    const auto at_one = [&](const Function& f) { return derivative(f, 1, order); };
    CHECK(at_one([&](const Tensor& t) { return logsumexp(among(t)); }) == near(at_one(softplus)));
    CHECK(at_one([&](const Tensor& t) { return max(softmax(among(t))); }) == near(at_one(sigmoid)));
    CHECK(at_one([&](const Tensor& t) { return t - max(log_softmax(among(t))); }) == near(at_one(softplus)));
    CHECK(at_one(nested) == near(at_one(softplus)));
  }
  CHECK_CLOSE(grad([](const Tensor& x) { return logsumexp(x); }, tensor({-INFINITY, 3})), tensor({0, 1}), 0);
}

TEST_CASE("norm at zero, and where squares overflow or underflow") {
  const Function total = [](const Tensor& x) { return sum(norm(x, 1)); };
  for (const double scale : {1.0, 0x1p-140, 1e-30, 1e-11, 1e11, 1e30}) {
    const Tensor x = scale * tensor({3, -4, 0, 0}, {2, 2});
    CHECK_CLOSE(norm(x, 1), scale * tensor({5, 0}), 2e-7);
    CHECK_CLOSE(grad(total, x), tensor({0.6, -0.8, 0, 0}, {2, 2}), 2e-7);
  }
  CHECK(norm(tensor({3e300, 4e300}, DType::f64)).item() == near(5e300));
  CHECK(norm(tensor({3, 4}, DType::i64)).item() == 5);
  CHECK(norm(zeros({0})).item() == 0);
  CHECK(norm(tensor({1, -INFINITY})).item() == INFINITY);
  CHECK(std::isnan(norm(tensor({1, NAN})).item()));
  CHECK_CLOSE(hessian([](const Tensor& x) { return maximum(norm(x), 1e-3); }, zeros({2})), zeros({2, 2}), 0);
}

TEST_CASE("powers at zero") {
  CHECK(derivative([](const Tensor& x) { return pow(x, 4); }, 0, 5) == 0);
  CHECK(derivative([](const Tensor& x) { return pow(x, f64(4)); }, 0, 5) == 0);
  CHECK(derivative([](const Tensor& x) { return pow(x, f64(4)); }, 0, 4) == 24);
  const Tensor mixed = hessian([](const Tensor& v) { return sum(pow(slice(v, 0, 0, 1), slice(v, 0, 1, 2))); },
                               tensor({5, 0}, DType::f64));
  CHECK(mixed.values()[1] == near(0.2));
  CHECK(mixed.values()[2] == near(0.2));
}

TEST_CASE("a Gaussian kernel's mixed Hessian where its arguments meet") {
  const Tensor point = tensor({0.3, -1, 2}, DType::f64);
  const auto gradient_in_a = [&](const Tensor& b) {
    return grad([&](const Tensor& a) { return exp(-squared_norm(a - b)); }, point);
  };
  CHECK_CLOSE(jacobian(gradient_in_a, point), 2 * eye(3), 0);
}

TEST_CASE("an unselected branch gives no NaN, at any order, compiled or not") {
  for (const Function& risky :
       std::vector<Function>{sqrt, log, [](const Tensor& x) { return x * sqrt(x) / log(x); }}) {
    const Function f = [&](const Tensor& x) { return sum(where(x > 0, risky(x), x)); };
    for (const DType dtype : {DType::f32, DType::f64}) {
      const Tensor x = tensor({-1, -4, 0}, dtype);
      CHECK_CLOSE(grad(f, x), ones({3}), 0);
      CHECK_CLOSE(compile([&](const Tensor& y) { return grad(f, y); })(x), ones({3}), 0);
      CHECK_CLOSE(hessian(f, x), zeros({3, 3}), 0);
    }
  }
}

TEST_CASE("layer normalisation to the third order") {
  const auto f = [](const Tensor& t) {
    return sum(tensor({1, 2, 4}, DType::f64) * normalize(stack({t, f64(0), f64(1)}, 0), 0, 0.1));
  };
  CHECK(derivative(f, 0.3, 1) == near(-2.1508086));
  CHECK(derivative(f, 0.3, 2) == near(-2.5770057));
  CHECK(derivative(f, 0.3, 3) == near(2.8775498));
}

TEST_CASE("nested tapes do not mix") {
  const auto f = [](const Tensor& x) { return x * grad([&](const Tensor& y) { return x + y; }, x); };
  CHECK(derivative(f, 1, 1) == 1);
}

TEST_CASE("an ignored input has a gradient of zeros") {
  const Tensors gradients = grad([](const Tensors& x) { return sum(x[0]); }, {ones({2}), ones({3, 4})});
  CHECK_CLOSE(gradients[1], zeros({3, 4}), 0);
}

TEST_CASE("kinks") {
  CHECK(derivative(relu, 0, 1) == 0);
  CHECK(derivative(abs, 0, 1) == 0);
  CHECK(derivative([](const Tensor& x) { return maximum(x, 0); }, 0, 1) == 0.5);
  CHECK(derivative([](const Tensor& x) { return clamp(x, 0, 1); }, 1, 1) == 1);
  CHECK(grad([](const Tensor& x) { return max(x); }, tensor({2, 1, 2})).values() ==
        std::vector<double>{0.5, 0, 0.5});
}

TEST_CASE("depthwise weight gradients for channel counts around a vector's") {
  for (const int64_t channels : {23, 24, 25, 48}) {
    const auto total = [&](const Tensor& kernel) {
      return sum(conv2d(ones({1, 8, 8, channels}), kernel, {.stride = 2, .padding = 1, .groups = channels}));
    };
    const Tensor kernel = ones({channels, 3, 3, 1});
    CHECK_CLOSE(grad(total, kernel), kernel * tensor({9, 12, 12, 12, 16, 16, 12, 16, 16}, {3, 3, 1}), 0);
  }
}

TEST_CASE("pixels that no window reaches have no gradient") {
  for (const int64_t filters : {1, 16}) {
    const auto total = [&](const Tensor& x) {
      return sum(conv2d(x, ones({filters, 5, 5, 1}), {.stride = 3, .padding = 1}));
    };
    const Tensor gradient = grad(total, ones({1, 14, 14, 1}));
    CHECK(squared_norm(slice(gradient, 1, 13, 14)).item() == 0);
    CHECK(squared_norm(slice(gradient, 2, 13, 14)).item() == 0);
    CHECK(min(slice(slice(gradient, 1, 0, 13), 2, 0, 13)).item() == filters);
  }
}

TEST_CASE("padded mean pooling spreads its gradient evenly") {
  const auto total = [](const Tensor& x) { return sum(mean_pool2d(x, 2, {.stride = 1, .padding = 1})); };
  CHECK_CLOSE(grad(total, ones({1, 4, 4, 1})), ones({1, 4, 4, 1}), 0);
}

TEST_CASE("groups, dilation, stride and transposition together") {
  const Convolution options{.stride = 2, .padding = 1, .dilation = 2, .groups = 2};
  const auto there_and_back = [&](const Tensors& x) {
    return conv2d_transpose(tanh(conv2d(x[0], x[1], options)), x[1], options);
  };
  CHECK_PASSES(
      gradcheck(there_and_back, {normal({2, 7, 6, 4}, Key(1)), normal({6, 3, 2, 2}, Key(2)) / 3}, 3));
}

TEST_CASE("a chain of 300,000 multiplications") {
  constexpr int kLength = 300'000;
  const size_t before = memory_use().live_bytes;
  const auto f = [factor = 1 + 1e-6](Tensor x) {
    for (int i = 0; i < kLength; ++i) x = x * factor;
    return x;
  };
  CHECK(derivative(f, 1, 1) == near(std::pow(1 + 1e-6, kLength)));
  CHECK(memory_use().live_bytes == before);
}

}  // namespace
}  // namespace lehr::testing
