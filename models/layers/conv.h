#pragma once

#include <lehr/models/layers/linear.h>

namespace lehr {

// A square convolution of odd size, zero-padded so that images keep their size.
class Conv2d {
 public:
  Conv2d(const Parameters& parameters, int64_t inputs, int64_t outputs, int64_t size = 3,
         Bias bias = Bias::yes);

  Tensor operator()(const Tensor& x) const;

  // The same as mean_pool2d((*this)(x), 2), for a quarter of the work.
  Tensor pooled(const Tensor& x) const;

 private:
  Affine affine_;
  int64_t padding_;
};

// The transpose of a 3×3 Conv2d, without a bias. It is the fast way from many channels to an image's few.
class ToImage {
 public:
  ToImage(const Parameters& parameters, int64_t inputs, int64_t outputs);

  Tensor operator()(const Tensor& x) const;

 private:
  Variable weight_;
};

// Zeros around images, centred, up to sides that are multiples of `multiple`.
Tensor pad_to_multiple(const Tensor& images, int64_t multiple);
// The middle of images, which undoes that.
Tensor crop_to(const Tensor& images, const Shape& shape);

}  // namespace lehr
