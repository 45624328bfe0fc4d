#include <lehr/autodiff/products.h>

#include <lehr/autodiff/creation.h>
#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/reductions.h>
#include <lehr/autodiff/shaping.h>
#include <lehr/autodiff/tape.h>

#include <limits>

namespace lehr {
namespace {

void check_dtypes(const char* op, const Tensor& a, const Tensor& b) {
  require(is_float(a.dtype()) && a.dtype() == b.dtype(),
          "{}: expected two f32 or two f64 tensors, but got {} and {}", op, a.dtype(), b.dtype());
}

void check_images(const char* op, const Tensor& x) {
  require(x.rank() == 4, "{}: expected images as N,H,W,C but the shape is {}", op, x.shape());
  require(is_float(x.dtype()), "{}: expected f32 or f64 images, not {}", op, x.dtype());
}

void check_extent(const char* op, const char* name, Extent extent, int64_t least) {
  constexpr int64_t kMost = 1 << 20;
  require(std::min(extent.height, extent.width) >= least && std::max(extent.height, extent.width) <= kMost,
          "{}: the {} must be from {} to {}, not {}", op, name, least, kMost, extent);
}

// The rows and columns that a dilated kernel spans.
Extent check_convolution(const char* op, const Tensor& x, const Tensor& kernel, const Convolution& options) {
  check_images(op, x);
  check_dtypes(op, x, kernel);
  require(kernel.rank() == 4, "{}: expected a kernel as O,H,W,I but the shape is {}", op, kernel.shape());
  check_extent(op, "kernel's size", {kernel.size(1), kernel.size(2)}, 1);
  check_extent(op, "stride", options.stride, 1);
  check_extent(op, "dilation", options.dilation, 1);
  check_extent(op, "padding", options.padding, 0);
  require(options.groups > 0 && kernel.size(0) % options.groups == 0,
          "{}: {} groups do not divide the kernel's {} filters", op, options.groups, kernel.size(0));
  return {(kernel.size(1) - 1) * options.dilation.height + 1,
          (kernel.size(2) - 1) * options.dilation.width + 1};
}

void check_channels(const char* op, const Tensor& x, const Tensor& kernel, int64_t expected) {
  require(x.size(3) == expected,
          "{}: the input has {} channels (shape {}) but the kernel expects {} (shape {})", op, x.size(3),
          x.shape(), expected, kernel.shape());
}

Shape slid_shape(const char* op, const Shape& image, Extent span, Extent stride, Extent padding) {
  const int64_t rows = image[1] + 2 * padding.height - span.height;
  const int64_t columns = image[2] + 2 * padding.width - span.width;
  require(rows >= 0 && columns >= 0, "{}: a {} window does not fit images of shape {} with padding {}", op,
          span, image, padding);
  return {image[0], rows / stride.height + 1, columns / stride.width + 1, image[3]};
}

Window check_pooling(const char* op, const Tensor& x, Extent size, const Pooling& options) {
  check_images(op, x);
  check_extent(op, "window", size, 1);
  const Window window{size, options.stride.value_or(size), options.padding};
  check_extent(op, "stride", window.stride, 1);
  check_extent(op, "padding", window.padding, 0);
  require(window.padding.height < size.height && window.padding.width < size.width,
          "{}: the padding {} must be smaller than the window {}", op, window.padding, size);
  return window;
}

// One matrix multiplies every row of x, whatever x's rank.
Tensor multiply_rows(const Tensor& x, const Tensor& matrix, bool transposed) {
  const int64_t rows = x.shape().without(x.rank() - 1).product();
  const int64_t columns = matrix.size(transposed ? 0 : 1);
  const Tensor product = apply({Op::matmul, Transposed{.right = transposed}}, x.spec().with({rows, columns}),
                               {reshape(x, {rows, x.size(-1)}), matrix});
  return reshape(product, x.shape().with(-1, columns));
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  check_dtypes("matmul", a, b);
  require(a.rank() > 0 && b.rank() > 0 && a.size(-1) == b.size(b.rank() == 1 ? 0 : -2),
          "matmul: the inner sizes of shapes {} and {} differ", a.shape(), b.shape());
  if (b.rank() == 1) return reshape(matmul(a, unsqueeze(b, 1)), a.shape().without(a.rank() - 1));
  if (b.rank() == 2) return multiply_rows(a, b, false);
  if (a.rank() == 1) return reshape(matmul(unsqueeze(a, 0), b), b.shape().without(b.rank() - 2));

  const auto batch = broadcast_shapes(a.shape().range(0, a.rank() - 2), b.shape().range(0, b.rank() - 2));
  if (!batch) fail("matmul: the leading axes of shapes {} and {} do not broadcast", a.shape(), b.shape());
  const auto batched = [&](int64_t rows, int64_t columns) {
    return batch->inserted(batch->rank(), rows).inserted(batch->rank() + 1, columns);
  };
  return apply(
      {Op::matmul, Transposed{}}, a.spec().with(batched(a.size(-2), b.size(-1))),
      {broadcast_to(a, batched(a.size(-2), a.size(-1))), broadcast_to(b, batched(b.size(-2), b.size(-1)))});
}

Tensor linear(const Tensor& x, const Tensor& weight) {
  check_dtypes("linear", x, weight);
  require(x.rank() > 0 && weight.rank() == 2 && x.size(-1) == weight.size(1),
          "linear: an input of shape {} does not fit a weight of shape {} (outputs, inputs)", x.shape(),
          weight.shape());
  return multiply_rows(x, weight, true);
}

Tensor conv2d(const Tensor& x, const Tensor& kernel, const Convolution& options) {
  const Extent span = check_convolution("conv2d", x, kernel, options);
  check_channels("conv2d", x, kernel, kernel.size(3) * options.groups);
  const Shape shape =
      slid_shape("conv2d", x.shape(), span, options.stride, options.padding).with(3, kernel.size(0));
  return apply({Op::conv, options}, x.spec().with(shape), {x, kernel});
}

Tensor conv2d_transpose(const Tensor& x, const Tensor& kernel, const Convolution& options, Extent extra) {
  constexpr const char* kName = "conv2d_transpose";
  const Extent span = check_convolution(kName, x, kernel, options);
  check_channels(kName, x, kernel, kernel.size(0));
  check_extent(kName, "extra size", extra, 0);
  require(extra.height < options.stride.height && extra.width < options.stride.width,
          "{}: the extra size {} must be smaller than the stride {}", kName, extra, options.stride);
  const int64_t rows =
      (x.size(1) - 1) * options.stride.height + span.height - 2 * options.padding.height + extra.height;
  const int64_t columns =
      (x.size(2) - 1) * options.stride.width + span.width - 2 * options.padding.width + extra.width;
  require(std::min({rows, columns, x.size(1), x.size(2)}) > 0,
          "{}: shape {} with padding {} leaves no pixels", kName, x.shape(), options.padding);
  return apply({Op::conv_input_grad, options},
               x.spec().with({x.size(0), rows, columns, kernel.size(3) * options.groups}), {x, kernel});
}

Tensor conv1d(const Tensor& x, const Tensor& kernel, const Convolution1d& options) {
  require(x.rank() == 3 && kernel.rank() == 3,
          "conv1d: expected N,L,C and O,L,I but the shapes are {} and {}", x.shape(), kernel.shape());
  const Tensor row =
      conv2d(unsqueeze(x, 1), unsqueeze(kernel, 1),
             {{1, options.stride}, {0, options.padding}, {1, options.dilation}, options.groups});
  return reshape(row, row.shape().without(1));
}

Tensor mean_pool2d(const Tensor& x, Extent size, const Pooling& options) {
  Window window = check_pooling("mean_pool2d", x, size, options);
  window.scale = 1 / static_cast<double>(size.height * size.width);
  const Shape shape = slid_shape("mean_pool2d", x.shape(), size, window.stride, window.padding);
  return apply({Op::pool, window}, x.spec().with(shape), {x});
}

Tensor max_pool2d(const Tensor& x, Extent size, const Pooling& options) {
  const Window window = check_pooling("max_pool2d", x, size, options);
  const Shape shape = slid_shape("max_pool2d", x.shape(), size, window.stride, window.padding);
  if (window.stride == size && shape[1] * size.height == x.size(1) && shape[2] * size.width == x.size(2) &&
      window.padding == Extent(0)) {
    return max(reshape(x, {shape[0], shape[1], size.height, shape[2], size.width, shape[3]}), {2, 4});
  }

  Tensor padded = x;
  if (window.padding != Extent(0)) {
    const Dims margins{0, window.padding.height, window.padding.width, 0};
    const Tensor inside =
        pad(full({1, x.size(1), x.size(2), 1}, 1, DType::boolean, x.device()), margins, margins);
    padded = piecewise(inside, pad(x, margins, margins), -std::numeric_limits<double>::infinity());
  }
  Tensors taps;
  for (int64_t tap = 0; tap < size.height * size.width; ++tap) {
    const Region region{{0, tap / size.width, tap % size.width, 0},
                        {1, window.stride.height, window.stride.width, 1}};
    taps.push_back(apply({Op::slice, region}, x.spec().with(shape), {padded}));
  }
  return max(stack(taps, 1), 1);
}

Tensor upsample2d(const Tensor& x, Extent factor) {
  check_images("upsample2d", x);
  check_extent("upsample2d", "factor", factor, 1);
  const Shape shape{x.size(0), x.size(1) * factor.height, x.size(2) * factor.width, x.size(3)};
  check_shape("upsample2d", shape);
  return apply({Op::spread, Window{factor, factor}}, x.spec().with(shape), {x});
}

}  // namespace lehr
