// Any convolution, and either of its gradients, as one small matrix product for each tap and run of pixels.
// It reads the images where they lie, so padding costs nothing and a large kernel takes no memory.

#include <lehr/ops/compile/cost.h>
#include <lehr/ops/cpu/kernels.h>
#include <lehr/ops/cpu/targets.h>
#include <lehr/ops/cpu/threads.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/direct_convolution.cpp"
#include <hwy/foreach_target.h>
#include <lehr/ops/cpu/product-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {
namespace {

class DirectConvolution final : public Kernel {
 public:
  DirectConvolution(const Group& group, int threads)
      : op_(group.last().op()),
        conv_(group.last().primitive.get<Convolution>()),
        shapes_(conv_shapes(group.graph, group.last())),
        is_depthwise_(shapes_.kernel[3] == 1 && shapes_.kernel[0] == conv_.groups),
        tiled_(op_ == Op::conv_input_grad ? shapes_.input : shapes_.output),
        tiles_in_row_(ceil_div(tiled_[2], kTilePixels)),
        tiles_(tiled_[0] * tiled_[1] * tiles_in_row_),
        parts_(std::min<int64_t>(threads_worth(group, threads), tiles_)),
        sums_{shapes_.kernel.product(), op_ == Op::conv_weight_grad ? parts_ : 1} {}

  size_t workspace_bytes() const override {
    return wants_filters_last() ? sums_.floats * sizeof(float) : sums_.workspace_bytes();
  }

  void run(const Operands& operands) const override {
    if (wants_filters_last()) put_filters_last(operands.at(1), reinterpret_cast<float*>(operands.workspace));
    parallel_for(static_cast<int>(parts_), parts_, [&](int64_t part) {
      float* result = op_ == Op::conv_weight_grad ? sums_.place_of(part, operands) : operands.at(2);
      if (op_ == Op::conv_weight_grad) std::fill_n(result, sums_.floats, 0.0F);
      const Share tiles(tiles_, parts_, part);
      for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) run_tile(operands, tile, result);
    });
    sums_.add_up(operands, static_cast<int>(parts_));
  }

 private:
  static constexpr int64_t kTilePixels = 72;

  // Output pixels next to each other, which one tap joins to input pixels a stride apart.
  struct Run {
    int64_t input;
    int64_t output;
    int64_t tap;
    int64_t pixels;
  };

  // Vectors run along a product's columns, or across the groups of a depthwise convolution.
  bool wants_filters_last() const { return op_ == Op::conv || (is_depthwise_ && op_ == Op::conv_input_grad); }

  void put_filters_last(const float* weights, float* transposed) const {
    const int64_t filters = shapes_.kernel[0];
    const int64_t depth = sums_.floats / filters;
    for (int64_t filter = 0; filter < filters; ++filter) {
      for (int64_t k = 0; k < depth; ++k) transposed[k * filters + filter] = weights[filter * depth + k];
    }
  }

  // A tile is part of a row of the result or, for a weight gradient, of the output.
  void run_tile(const Operands& operands, int64_t tile, float* result) const {
    const auto& [input, kernel, output] = shapes_;
    const bool tiles_input = op_ == Op::conv_input_grad;
    const int64_t line = tile / tiles_in_row_;
    const int64_t image = line / tiled_[1];
    const int64_t row = line % tiled_[1];
    const Share columns(tiled_[2], tiles_in_row_, tile % tiles_in_row_);
    if (op_ != Op::conv_weight_grad)
      std::fill_n(result + (line * tiled_[2] + columns.begin) * tiled_[3], columns.size() * tiled_[3], 0.0F);
    const Share inputs = tiles_input ? columns : Share(input[2], 1, 0);
    const Share outputs = tiles_input ? Share(output[2], 1, 0) : columns;

    for (int64_t i = 0; i < kernel[1]; ++i) {
      const int64_t down = i * conv_.dilation.height - conv_.padding.height;
      const int64_t y = tiles_input ? (row - down) / conv_.stride.height : row;
      const int64_t source_row = y * conv_.stride.height + down;
      if (y < 0 || y >= output[1] || source_row < 0 || source_row >= input[1]) continue;
      if (tiles_input && source_row != row) continue;
      for (int64_t j = 0; j < kernel[2]; ++j) {
        const int64_t across = j * conv_.dilation.width - conv_.padding.width;
        const auto first_to_reach = [&](int64_t column) {
          return ceil_div(std::max<int64_t>(column - across, 0), conv_.stride.width);
        };
        const int64_t x = std::max(outputs.begin, first_to_reach(inputs.begin));
        const int64_t pixels = std::min(outputs.end, first_to_reach(inputs.end)) - x;
        if (pixels <= 0) continue;
        const Run run{(image * input[1] + source_row) * input[2] + x * conv_.stride.width + across,
                      (image * output[1] + y) * output[2] + x, i * kernel[2] + j, pixels};
        is_depthwise_ ? add_depthwise(operands, result, run) : add_products(operands, result, run);
      }
    }
  }

  void add_depthwise(const Operands& operands, float* result, const Run& run) const {
    const int64_t groups = conv_.groups;
    const int64_t input_stride = conv_.stride.width * groups;
    // With one channel and no stride, vectors run along the row instead.
    const bool along_row = input_stride == 1;
    const int64_t width = along_row ? run.pixels : groups;
    const int64_t count = along_row ? 1 : run.pixels;
    for (int64_t first = 0; first < width; first += kLanes) {
      const int64_t lanes = std::min(kLanes, width - first);
      const int64_t x = run.input * groups + first;
      const int64_t y = run.output * groups + first;
      if (op_ == Op::conv_weight_grad) {
        const float* inputs = operands.at(0) + x;
        const float* outputs = operands.at(1) + y;
        Vector total = hn::Zero(kFloats);
        for (int64_t i = 0; i < count; ++i)
          total =
              hn::MulAdd(load(inputs + i * input_stride, lanes), load(outputs + i * groups, lanes), total);
        if (along_row) {
          result[run.tap] += hn::ReduceSum(kFloats, total);
          continue;
        }
        std::array<float, kLanes> totals;
        store(total, totals.data());
        const int64_t taps = shapes_.kernel[1] * shapes_.kernel[2];
        for (int64_t lane = 0; lane < lanes; ++lane) result[(first + lane) * taps + run.tap] += totals[lane];
        continue;
      }
      const float* weights = reinterpret_cast<float*>(operands.workspace) + run.tap * groups;
      const Vector weight = along_row ? splat(*weights) : load(weights + first, lanes);
      const bool forward = op_ == Op::conv;
      const float* from = operands.at(0) + (forward ? x : y);
      float* to = result + (forward ? y : x);
      for (int64_t i = 0; i < count; ++i) {
        store(hn::MulAdd(load(from, lanes), weight, load(to, lanes)), to, lanes);
        from += forward ? input_stride : groups;
        to += forward ? groups : input_stride;
      }
    }
  }

  void add_products(const Operands& operands, float* result, const Run& run) const {
    const int64_t all_filters = shapes_.kernel[0];
    const int64_t filters = all_filters / conv_.groups;
    const int64_t channels = shapes_.kernel[3];
    const int64_t filter_size = sums_.floats / all_filters;
    const int64_t input_stride = conv_.stride.width * shapes_.input[3];
    for (int64_t group = 0; group < conv_.groups; ++group) {
      const int64_t x = run.input * shapes_.input[3] + group * channels;
      const int64_t y = run.output * all_filters + group * filters;
      const int64_t w = group * filters * filter_size + run.tap * channels;
      if (op_ == Op::conv) {
        const float* weights =
            reinterpret_cast<float*>(operands.workspace) + run.tap * channels * all_filters + group * filters;
        multiply<false>({operands.at(0) + x, input_stride, weights, all_filters, result + y, all_filters,
                         run.pixels, channels, filters, true});
      } else if (op_ == Op::conv_input_grad) {
        multiply<false>({operands.at(0) + y, all_filters, operands.at(1) + w, filter_size, result + x,
                         input_stride, run.pixels, filters, channels, true});
      } else {
        multiply<true>({operands.at(1) + y, all_filters, operands.at(0) + x, input_stride, result + w,
                        filter_size, filters, run.pixels, channels, true});
      }
    }
  }

  Op op_;
  Convolution conv_;
  ConvShapes shapes_;
  bool is_depthwise_;
  Shape tiled_;
  int64_t tiles_in_row_;
  int64_t tiles_;
  int64_t parts_;
  PartialSums sums_;
};

}  // namespace

KernelPtr new_direct_convolution(const Group& group, int threads) {
  return std::make_unique<DirectConvolution>(group, threads);
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lehr::cpu {

HWY_EXPORT(new_direct_convolution);
KernelPtr make_direct_convolution(const Group& group, int threads) {
  return HWY_DYNAMIC_DISPATCH(new_direct_convolution)(group, threads);
}

}  // namespace lehr::cpu
#endif
