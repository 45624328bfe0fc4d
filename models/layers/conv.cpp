#include <lehr/models/layers/conv.h>

#include <lehr/autodiff/functions.h>

namespace lehr {

Conv2d::Conv2d(const Parameters& parameters, int64_t inputs, int64_t outputs, int64_t size, Bias bias)
    : affine_(parameters, {outputs, size, size, inputs}, bias), padding_(size / 2) {
  require(size % 2 == 1, "Conv2d: the size must be odd, not {}; conv2d takes any kernel", size);
}

Tensor Conv2d::operator()(const Tensor& x) const {
  return affine_.add_bias(conv2d(x, affine_.weight, {.padding = padding_}));
}

// Averaging and convolving commute, so the average goes first and the kernel skips what pooling would merge.
Tensor Conv2d::pooled(const Tensor& x) const {
  if (padding_ == 0) return (*this)(mean_pool2d(x, 2));
  const Tensor blurred = mean_pool2d(x, 2, {.stride = 1, .padding = 1});
  return affine_.add_bias(conv2d(blurred, affine_.weight, {.stride = 2, .padding = padding_ - 1}));
}

}  // namespace lehr
