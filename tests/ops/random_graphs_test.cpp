#include <support/testing.h>

#include <random>

namespace lehr::testing {
namespace {

// A seeded tangle of ops on tensors that broadcast to [batch, 5, 6], with shared intermediates.
Tensor random_expression(unsigned seed, Tensors values) {
  std::mt19937 random(seed);
  const Tensor weight = values.back();
  values.pop_back();
  const Shape full = values[0].shape();
  const auto pick = [&] {
    return values[values.size() - 1 - std::min(random() % values.size(), random() % values.size())];
  };
  for (unsigned count = 5 + random() % 25; count > 0; --count) {
    const Tensor a = pick();
    const Tensor b = pick();
    const Tensor whole = broadcast_to(a, full);
    const int axis = static_cast<int>(random() % 3);
    switch (random() % 18) {
      case 0: values.push_back(a + b); break;
      case 1: values.push_back(tanh(a) * b); break;
      case 2: values.push_back(a - 0.5 * b); break;
      case 3: values.push_back(a / (1 + square(b))); break;
      case 4: values.push_back(silu(a)); break;
      case 5: values.push_back(softplus(-a) * 1 + 0); break;
      case 6: values.push_back(where(values[0] > values[1], a, sin(b))); break;
      case 7: values.push_back(mean(whole, axis, Keep::dims)); break;
      case 8: values.push_back(softmax(whole, axis)); break;
      case 9: values.push_back(reshape(cos(flatten(whole)), full)); break;
      case 10: values.push_back(transpose(transpose(whole) + 1)); break;
      case 11:
        values.push_back(concat({slice(whole, axis, 1, full[axis]), slice(whole, axis, 0, 1)}, axis));
        break;
      case 12: values.push_back(pad(slice(whole, 2, 0, 4), {0, 0, 1}, {0, 0, 1})); break;
      case 13: values.push_back(matmul(whole, tanh(matmul(transpose(whole), whole) / 9)) / 3); break;
      case 14: values.push_back(mean(a) * tanh(b)); break;
      case 15: values.push_back(matmul(whole, weight) / 3); break;
      default: values.push_back(linear(whole, weight) / 3); break;
    }
  }
  return values.back() + pick() + values[0];
}

TEST_CASE("random graphs compile to what the reference computes, with each pass on and off") {
  const std::vector<CompileOptions> variants = {{},
                                                {.simplify = false},
                                                {.fuse = false},
                                                {.reuse_weights = false},
                                                {.slice_batch = false},
                                                {.reuse_memory = false}};
  for (unsigned seed = 0; seed < 150; ++seed) {
    const ThreadCount threads(1 + static_cast<int>(seed % 4));
    const int64_t batch = std::array{1, 6, 5, 41, 1201}[seed % 25 == 0 ? 4 : seed / 4 % 4];
    const Generator generator(seed);
    Tensors inputs;
    Tensors exact;
    for (const Shape& shape : {Shape{batch, 5, 6}, Shape{batch, 1, 6}, Shape{5, 1}, Shape{}, Shape{6, 6}}) {
      inputs.push_back(normal(shape, generator.next()));
      exact.push_back(cast(inputs.back().to(Device::reference), DType::f64));
    }
    // One vector of all results, so that a derivative that cancels to nothing is not judged by itself.
    const auto f = [&](const Tensors& x) {
      Tensors parts = value_and_derivatives([&](const Tensors& y) { return random_expression(seed, y); }, x);
      for (Tensor& part : parts) part = reshape(part, {-1});
      return concat(parts, 0);
    };
    const Tensor expected = f(exact);
    INFO("seed ", seed);
    for (const CompileOptions& options : variants) CHECK_CLOSE(compile(f, options)(inputs), expected, 2e-4);
    CHECK_CLOSE(compile(f, {.slice_rows = 2})(inputs), expected, 2e-4);
  }
}

TEST_CASE("on random graphs, curvature_along and its gradient agree with hvp") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const Generator generator(seed);
    const auto draw = [&](const Shape& shape) { return normal(shape, generator.next(), DType::f64); };
    const Tensor x = draw({2, 5, 6});
    const Tensor v = draw(x.shape());
    const Tensor other = draw({2, 1, 6});
    const auto under = [&](const Tensor& weight) -> Function {
      return [=](const Tensor& y) { return sum(sin(random_expression(seed, {y, other, weight}))); };
    };
    const Tensor weight = draw({6, 6});
    const auto found =
        value_and_grad([&](const Tensor& w) { return curvature_along(under(w), x, v).curvature; }, weight);
    const auto expected =
        value_and_grad([&](const Tensor& w) { return sum(v * hvp(under(w), x, v)); }, weight);
    INFO("seed ", seed);
    // Together, so that a gradient that cancels to nothing is not judged by itself.
    CHECK_CLOSE(found.value + found.gradient, expected.value + expected.gradient, 1e-9);
    CHECK_CLOSE(curvature_along(under(weight), x, v).gradient, grad(under(weight), x), 1e-12);
  }
}

}  // namespace
}  // namespace lehr::testing
