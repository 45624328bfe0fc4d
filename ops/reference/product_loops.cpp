#include <lehr/ops/compile/cost.h>
#include <lehr/ops/reference/loops.h>

namespace lehr::reference {
namespace {

// Calls `add(totals, zero of the element type)`, and rounds to the output's type only at the end.
template <class Add>
void accumulate(const Call& call, Add add) {
  std::vector<double> totals(call.shape().product());
  const auto run = [&]<class T>(T zero) {
    add(totals.data(), zero);
    std::ranges::transform(totals, call.output<T>(), [](double total) { return static_cast<T>(total); });
  };
  call.node().spec.dtype == DType::f32 ? run(float{}) : run(double{});
}

struct Sliding {
  Extent size;
  Extent stride;
  Extent padding;
  Extent dilation;
};

// Calls `visit(input pixel, output pixel, tap)` wherever a window's tap falls inside the input.
template <class Visit>
void for_each_tap(const Shape& input, const Shape& output, const Sliding& window, Visit visit) {
  for (int64_t pixel = 0; pixel < output.range(0, 3).product(); ++pixel) {
    const int64_t image = pixel / (output[1] * output[2]);
    const int64_t top = pixel / output[2] % output[1] * window.stride.height - window.padding.height;
    const int64_t left = pixel % output[2] * window.stride.width - window.padding.width;
    for (int64_t tap = 0; tap < window.size.height * window.size.width; ++tap) {
      const int64_t y = top + tap / window.size.width * window.dilation.height;
      const int64_t x = left + tap % window.size.width * window.dilation.width;
      if (y >= 0 && y < input[1] && x >= 0 && x < input[2])
        visit((image * input[1] + y) * input[2] + x, pixel, tap);
    }
  }
}

}  // namespace

void matmul(const Call& call) {
  const Transposed transposed = call.node().primitive.get<Transposed>();
  const int64_t rows = call.shape()[-2];
  const int64_t columns = call.shape()[-1];
  const int64_t depth = call.input_shape(0)[transposed.left ? -2 : -1];
  accumulate(call, [&]<class T>(double* totals, T) {
    for (int64_t i = 0; i < call.shape().product(); ++i) {
      const int64_t row = i / columns % rows;
      const int64_t column = i % columns;
      const T* a = call.input<T>(0) + i / (rows * columns) * rows * depth;
      const T* b = call.input<T>(1) + i / (rows * columns) * columns * depth;
      for (int64_t k = 0; k < depth; ++k) {
        totals[i] += double{a[transposed.left ? k * rows + row : row * depth + k]} *
                     b[transposed.right ? column * depth + k : k * columns + column];
      }
    }
  });
}

void convolve(const Call& call) {
  const Op op = call.node().op();
  const auto& conv = call.node().primitive.get<Convolution>();
  const ConvShapes shapes = conv_shapes(call.group.graph, call.node());
  const Sliding window{{shapes.kernel[1], shapes.kernel[2]}, conv.stride, conv.padding, conv.dilation};
  const int64_t filters = shapes.kernel[0];
  const int64_t depth = shapes.kernel[3];
  accumulate(call, [&]<class T>(double* totals, T) {
    const T* a = call.input<T>(0);
    const T* b = call.input<T>(1);
    for_each_tap(shapes.input, shapes.output, window, [&](int64_t from, int64_t to, int64_t tap) {
      for (int64_t filter = 0; filter < filters; ++filter) {
        const int64_t x = from * shapes.input[3] + filter / (filters / conv.groups) * depth;
        const int64_t w = (filter * window.size.height * window.size.width + tap) * depth;
        const int64_t y = to * filters + filter;
        for (int64_t c = 0; c < depth; ++c) {
          if (op == Op::conv) totals[y] += double{a[x + c]} * b[w + c];
          if (op == Op::conv_input_grad) totals[x + c] += double{a[y]} * b[w + c];
          if (op == Op::conv_weight_grad) totals[w + c] += double{a[x + c]} * b[y];
        }
      }
    });
  });
}

void pool(const Call& call) {
  const bool pools = call.node().op() == Op::pool;
  const auto& window = call.node().primitive.get<Window>();
  const int64_t channels = call.shape()[3];
  accumulate(call, [&]<class T>(double* totals, T) {
    for_each_tap(pools ? call.input_shape(0) : call.shape(), pools ? call.shape() : call.input_shape(0),
                 {window.size, window.stride, window.padding, 1}, [&](int64_t fine, int64_t coarse, int64_t) {
                   const T* from = call.input<T>(0) + (pools ? fine : coarse) * channels;
                   double* to = totals + (pools ? coarse : fine) * channels;
                   for (int64_t c = 0; c < channels; ++c) to[c] += window.scale * from[c];
                 });
  });
}

}  // namespace lehr::reference
