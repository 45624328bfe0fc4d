#include <support/testing.h>

#include <random>

namespace lehr::testing {
namespace {

// A convolution and both of its gradients.
Tensors three_primitives(const MultiFunction& convolve, const Tensors& inputs) {
  const Tensor cotangent = normal_like(convolve(inputs), Key(Key(5).bits().to(inputs[0].device())));
  const auto [value, gradients] = vjp(convolve, inputs, cotangent);
  return {value, gradients[0], gradients[1]};
}

void check_convolution(const MultiFunction& convolve, const Shape& image, const Shape& kernel) {
  INFO(fmt::format("images {}, kernel {}, {} threads", image, kernel, thread_count()));
  const Tensors inputs = {normal(image, Key(1)), normal(kernel, Key(2))};
  const auto all = [&](const Tensors& x) { return three_primitives(convolve, x); };
  const Tensors exact = all({inputs[0].to(Device::reference), inputs[1].to(Device::reference)});
  CHECK_PASSES(check_close("eager", all(inputs), exact, 3e-5));
  CHECK_PASSES(check_close("compiled", compile(all)(inputs), exact, 3e-5));
  CHECK_PASSES(check_close("direct", compile(all, {.winograd = false})(inputs), exact, 3e-5));
}

TEST_CASE("random convolutions agree with plain loops") {
  std::mt19937 random(1);
  const auto between = [&](int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random() % (most - least + 1));
  };
  for (int trial = 0; trial < 60; ++trial) {
    const ThreadCount threads(static_cast<int>(between(1, 5)));
    const int64_t channels = trial % 3 == 0 ? between(1, 4) : between(5, 70);
    const int64_t stride = between(1, 2);
    const int64_t side = trial % 10 == 9 ? between(1, 5) : between(3, stride + 2);
    const Convolution options{.stride = stride, .padding = {between(0, 3), between(0, 2)}};
    check_convolution([&](const Tensors& x) { return conv2d(x[0], x[1], options); },
                      {between(1, 3), between(5, 14), between(5, 19), channels},
                      {between(1, 70), side, side, channels});
  }
}

TEST_CASE("wide layers, whose weights are transformed as they are used") {
  const auto same = [](const Tensors& x) { return conv2d(x[0], x[1], {.padding = 1}); };
  check_convolution(same, {2, 5, 4, 150}, {200, 3, 3, 150});
  const ThreadCount threads(3);
  check_convolution(same, {70, 2, 2, 130}, {81, 3, 3, 130});
}

TEST_CASE("layers large enough for many threads to share") {
  for (const int threads : {2, 7}) {
    const ThreadCount count(threads);
    check_convolution([](const Tensors& x) { return conv2d(x[0], x[1], {.padding = 1}); }, {3, 41, 38, 20},
                      {24, 3, 3, 20});
  }
}

TEST_CASE("a box filter that has moved onto the weights") {
  const auto pooled = [](const Tensors& x) {
    return conv2d(mean_pool2d(x[0], 2, {.stride = 1, .padding = 1}), x[1], {.stride = 2});
  };
  check_convolution(pooled, {3, 9, 12, 20}, {40, 3, 3, 20});
  check_convolution(pooled, {2, 6, 4, 83}, {170, 3, 3, 83});
}

TEST_CASE("products of every size class agree with plain loops") {
  const MultiFunction product = [](const Tensors& x) { return matmul(x[0], x[1]); };
  const MultiFunction layer = [](const Tensors& x) { return linear(x[0], x[1]); };
  for (const int threads : {1, 3}) {
    const ThreadCount count(threads);
    for (const Shape& sides :
         {Shape{1, 300, 1}, Shape{9, 1, 40}, Shape{3000, 33, 70}, Shape{270, 300, 290}}) {
      check_convolution(product, {sides[0], sides[1]}, {sides[1], sides[2]});
      check_convolution(layer, {sides[0], sides[1]}, {sides[2], sides[1]});
    }
    check_convolution(product, {5, 80, 130}, {5, 130, 49});
  }
}

}  // namespace
}  // namespace lehr::testing
