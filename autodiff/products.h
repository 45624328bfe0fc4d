#pragma once

#include <lehr/ops/primitives.h>
#include <lehr/ops/tensor.h>

namespace lehr {

// As in NumPy: leading axes broadcast, and a vector counts as a row on the left or a column on the right.
Tensor matmul(const Tensor& a, const Tensor& b);

// x·weightᵀ over x's last axis, for a weight of shape [outputs, inputs].
Tensor linear(const Tensor& x, const Tensor& weight);

// Images are N,H,W,C and kernels O,H,W,I, where I is C divided by the groups.
Tensor conv2d(const Tensor& x, const Tensor& kernel, const Convolution& options = {});

// The transpose of conv2d with the same kernel and options: O channels in, I·groups out. With a stride,
// several sizes convolve to x's; `extra` adds rows and columns to the smallest.
Tensor conv2d_transpose(const Tensor& x, const Tensor& kernel, const Convolution& options = {},
                        Extent extra = 0);

struct Convolution1d {
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
  int64_t groups = 1;
};

// Signals are N,L,C and kernels O,L,I.
Tensor conv1d(const Tensor& x, const Tensor& kernel, const Convolution1d& options = {});

struct Pooling {
  std::optional<Extent> stride;  // the window's size unless given
  Extent padding = 0;
};

// Padding counts as zeros.
Tensor mean_pool2d(const Tensor& x, Extent size, const Pooling& options = {});
// Padding never wins.
Tensor max_pool2d(const Tensor& x, Extent size, const Pooling& options = {});
// Repeats each pixel.
Tensor upsample2d(const Tensor& x, Extent factor);

}  // namespace lehr
