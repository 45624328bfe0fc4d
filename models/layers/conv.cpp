#include <lehr/models/layers/conv.h>

#include <lehr/autodiff/functions.h>

#include <cmath>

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

ToImage::ToImage(const Parameters& parameters, int64_t inputs, int64_t outputs)
    : weight_(parameters.uniform("weight", {inputs, 3, 3, outputs}, 1 / std::sqrt(9 * inputs))) {}

Tensor ToImage::operator()(const Tensor& x) const { return conv2d_transpose(x, weight_, {.padding = 1}); }

Tensor pad_to_multiple(const Tensor& images, int64_t multiple) {
  const int64_t rows = round_up(images.size(1), multiple) - images.size(1);
  const int64_t columns = round_up(images.size(2), multiple) - images.size(2);
  return pad(images, {0, rows / 2, columns / 2, 0}, {0, rows - rows / 2, columns - columns / 2, 0});
}

Tensor crop_to(const Tensor& images, const Shape& shape) {
  Tensor cropped = images;
  for (const int axis : {1, 2}) {
    const int64_t margin = (images.size(axis) - shape[axis]) / 2;
    cropped = slice(cropped, axis, margin, margin + shape[axis]);
  }
  return cropped;
}

}  // namespace lehr
