// The backends share their formulas and shape logic, so agreement between them is not enough: these values
// were worked out independently.

#include <support/testing.h>

namespace lehr::testing {
namespace {

#define CHECK_VALUES(actual, ...) CHECK_CLOSE(reshape(actual, {-1}), tensor({__VA_ARGS__}), 1e-6)

Tensor counting(const Shape& shape) { return reshape(arange(shape.product(), DType::f32), shape); }

TEST_CASE("activations") {
  const Tensor x = tensor({-1, 0, 2});
  CHECK_VALUES(sigmoid(x), 0.26894142, 0.5, 0.88079708);
  CHECK_VALUES(softplus(x), 0.31326169, 0.69314718, 2.12692801);
  CHECK_VALUES(elu(x), -0.63212056, 0, 2);
  CHECK_VALUES(silu(x), -0.26894142, 0, 1.76159416);
  CHECK_VALUES(gelu(x), -0.15865525, 0, 1.95449974);
  CHECK_VALUES(relu(x), 0, 0, 2);
  CHECK_VALUES(leaky_relu(x, 0.1), -0.1, 0, 2);
  CHECK_VALUES(clamp(x, -0.5, 1), -0.5, 0, 1);
  CHECK_VALUES(minimum(x, 1) + 10 * maximum(x, 1), 9, 10, 21);
  CHECK_VALUES(pow(x, 5) + pow(x, 4) + pow(x, 3) + pow(x, 2) + pow(x, 0), 1, 1, 61);
}

TEST_CASE("reductions") {
  const Tensor x = tensor({1, 5, 3, 4, 2, 6}, {2, 3});
  CHECK_VALUES(sum(x, 0), 5, 7, 9);
  CHECK_VALUES(mean(x, -1), 3, 4);
  CHECK_VALUES(variance(x, 0), 2.25, 2.25, 2.25);
  CHECK_VALUES(squared_norm(x), 91);
  CHECK_VALUES(max(x, 1) - min(x, 1), 4, 4);
  CHECK_VALUES(argmax(x, 1), 1, 2);
  CHECK_VALUES(argmax(x), 5);
  CHECK_VALUES(logsumexp(1000 + x, 1) - 1000, 5.14294434, 6.14294434);  // as f32 rounds near 1000
  CHECK_VALUES(softmax(log(tensor({1, 3}))), 0.25, 0.75);
  CHECK(sum(x, {0, 1}, Keep::dims).shape() == Shape{1, 1});
  CHECK(sum(x, Axes()).shape() == x.shape());
  CHECK_REFUSED(sum(x, {1, -1}), "listed twice");
}

TEST_CASE("rearranging") {
  const Tensor x = counting({2, 3});
  CHECK_VALUES(transpose(x), 0, 3, 1, 4, 2, 5);
  CHECK_VALUES(slice(x, 1, 0, 3, 2), 0, 2, 3, 5);
  CHECK_VALUES(pad(x, {0, 1}, {1, 0}), 0, 0, 1, 2, 0, 3, 4, 5, 0, 0, 0, 0);
  CHECK_VALUES(concat({x, slice(x, 1, -1, 3)}, 1), 0, 1, 2, 2, 3, 4, 5, 5);
  CHECK_VALUES(gather(x, tensor({2, 0}, {2, 1}, DType::i64), 1), 2, 3);
  CHECK_VALUES(take(x, tensor({1, 1}, DType::i64)), 3, 4, 5, 3, 4, 5);
  CHECK_VALUES(scatter_add(ones({3}), tensor({2, 2}, DType::i64), tensor({10, 20}), 0), 1, 1, 31);
  const Tensor large = counting({3, 131, 70});
  CHECK_CLOSE(transpose(large), transpose(large.to(Device::reference)), 0);
}

TEST_CASE("products, convolutions and pooling") {
  CHECK_VALUES(matmul(counting({2, 3}), counting({3, 2})), 10, 13, 28, 40);
  CHECK_VALUES(linear(counting({2, 3}), counting({2, 3})), 5, 14, 14, 50);
  const Tensor image = counting({1, 3, 3, 1});
  const Tensor kernel = tensor({1, 2, 3, 4}, {1, 2, 2, 1});
  CHECK_VALUES(conv2d(image, kernel), 27, 37, 57, 67);
  CHECK_VALUES(conv2d(image, kernel, {.dilation = 2}), 54);
  CHECK_VALUES(conv2d(image, kernel, {.stride = 2, .padding = 1}), 0, 11, 30, 67);
  CHECK_VALUES(conv2d(counting({1, 1, 1, 4}), counting({2, 1, 1, 2}), {.groups = 2}), 1, 13);
  CHECK_VALUES(conv2d_transpose(tensor({1, 10}, {1, 1, 2, 1}), kernel), 1, 12, 20, 3, 34, 40);
  CHECK_VALUES(conv1d(counting({1, 4, 1}), tensor({1, 10}, {1, 2, 1})), 10, 21, 32);
  CHECK_VALUES(mean_pool2d(image, 2, {.stride = 1}), 2, 3, 5, 6);
  CHECK_VALUES(max_pool2d(-1 - image, 2, {.padding = 1}), -1, -2, -4, -5);
  CHECK_VALUES(max_pool2d(counting({1, 2, 4, 1}), 2), 5, 7);
  CHECK_VALUES(upsample2d(counting({1, 1, 2, 1}), 2), 0, 0, 1, 1, 0, 0, 1, 1);
}

TEST_CASE("random numbers are Philox's, on any device and thread count") {
  // The generator's published answer for a zero counter and key.
  const std::vector<double> drawn = uniform({4}, Key(0)).values();
  const std::array<unsigned, 4> words = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
  for (int i = 0; i < 4; ++i) CHECK(drawn[i] == ((words[i] >> 9) + 0.5) * 0x1p-23);

  const Tensor noise = normal({400'001}, Key(3).fold(1));
  const double standard_error = 1 / std::sqrt(noise.size());
  CHECK(std::abs(mean(noise).item()) < 4 * standard_error);
  CHECK(std::abs(variance(noise).item() - 1) < 4 * std::sqrt(2) * standard_error);
  CHECK(std::abs(mean(pow(noise, 4)).item() - 3) < 4 * std::sqrt(96) * standard_error);
  CHECK(std::abs(mean(noise * normal_like(noise, Key(3).fold(2))).item()) < 4 * standard_error);
  const ThreadCount threads(3);
  CHECK_CLOSE(normal_like(noise, Key(3).fold(1)), noise, 0);
  const DeviceScope scope(Device::reference);
  CHECK_CLOSE(normal_like(noise, Key(3).fold(1)), noise, 1e-6);
}

}  // namespace
}  // namespace lehr::testing
