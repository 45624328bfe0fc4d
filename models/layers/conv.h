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

}  // namespace lehr
