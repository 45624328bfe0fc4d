// Winograd weight gradient: at each point, the transformed output gradient times the transformed input,
// summed over tiles. A task owns one block of the weights, so only the 3×3 result ever leaves its cache.

#include <lehr/ops/cpu/custom_ops.h>
#include <lehr/ops/cpu/targets.h>
#include <lehr/ops/cpu/threads.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/winograd/weight_grad.cpp"
#include <hwy/foreach_target.h>
#include <lehr/ops/cpu/product-inl.h>
#include <lehr/ops/cpu/winograd/transforms-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {
namespace {

template <int kTaps>
class WeightGrad final : public Kernel {
 public:
  WeightGrad(const Group& group, KernelSettings settings)
      : input_(group.input_spec(0).shape),
        output_(group.input_spec(1).shape),
        kernel_(group.last().shape()),
        pass_(passes_of(attribute_of<Winograd>(group))[0]),
        settings_(settings),
        grid_(ceil_div(output_[1], kTileSide), ceil_div(output_[2], kTileSide)),
        inputs_(pixel_patches(pass_, input_, grid_, kInputMatrix<kTaps>.kSize)),
        gradients_{Patches(output_, pass_.result, grid_, kTileSide)},
        taps_(tap_patches(pass_, kernel_, kTaps)),
        tiles_(output_[0] * grid_.height * grid_.width),
        phase_depth_(round_up(input_[3], kLine)),
        depth_(std::ssize(pass_.phases) * phase_depth_),
        depth_blocks_(ceil_div(depth_, kBlock)),
        blocks_(depth_blocks_ * ceil_div(kernel_[0], kBlock)),
        sums_{kernel_.product(),
              std::clamp<int64_t>(ceil_div(settings.threads, blocks_), 1, ceil_div(tiles_, 16))} {}

  size_t workspace_bytes() const override { return sums_.workspace_bytes(); }

  // With fewer blocks than threads, the tiles are split as well.
  void run(const Operands& operands) const override {
    parallel_for(settings_.threads, sums_.parts * blocks_, [&](int64_t task) {
      const int64_t part = task / blocks_;
      run_block(operands, task % blocks_, Share(tiles_, sums_.parts, part), sums_.place_of(part, operands),
                part == 0 && settings_.accumulate);
    });
    sums_.add_up(operands, settings_.threads);
  }

 private:
  static constexpr int64_t kChunkTiles = 64;
  static constexpr int64_t kLeadFilters = 3;
  static constexpr int64_t kPoints = kInputMatrix<kTaps>.kPoints * kInputMatrix<kTaps>.kPoints;

  void run_block(const Operands& operands, int64_t block, Share share, float* result, bool accumulate) const {
    const int64_t first_filter = block / depth_blocks_ * kBlock;
    const int64_t filters = std::min(kBlock, kernel_[0] - first_filter);
    const int64_t padded_filters = round_up(filters, kLine);
    const int64_t first = block % depth_blocks_ * kBlock;
    const int64_t width = std::min(kBlock, depth_ - first);
    const int64_t chunk = std::min(share.size(), kChunkTiles);

    // gradients: [point][tile][filter]; inputs: [point][tile][depth]; totals: [point][filter][depth].
    const int64_t gradient_stride = chunk * padded_filters + kLine;
    const int64_t input_stride = chunk * width + kLine;
    const int64_t total_stride = filters * width + kLine;
    float* gradients = thread_scratch(kPoints * (gradient_stride + input_stride + total_stride));
    float* inputs = gradients + kPoints * gradient_stride;
    float* totals = inputs + kPoints * input_stride;

    for (int64_t begin = share.begin; begin < share.end; begin += chunk) {
      const int64_t tiles = std::min(chunk, share.end - begin);
      const TileCursor tile(grid_, begin);
      evaluate_tiles<kOutputMatrix<kTaps>>(operands.at(1), gradients_, tile, tiles, first_filter,
                                           padded_filters,
                                           {gradients, padded_filters, gradient_stride, kPoints});
      evaluate_tiles<kInputMatrix<kTaps>>(operands.at(0), inputs_, tile, tiles, first, width,
                                          {inputs, width, input_stride, kPoints});
      for (int64_t point = 0; point < kPoints; ++point) {
        multiply<true>({gradients + point * gradient_stride, padded_filters, inputs + point * input_stride,
                        width, totals + point * total_stride, width, filters, tiles, width,
                        begin > share.begin});
      }
    }

    const auto combine =
        accumulate ? combine_patch<kTapMatrix<kTaps>, true> : combine_patch<kTapMatrix<kTaps>, false>;
    for (int64_t phase = first / phase_depth_, done = 0; done < width; ++phase) {
      const int64_t channel = first + done - phase * phase_depth_;
      const int64_t run = std::min(width - done, phase_depth_ - channel);
      for (int64_t filter = 0; filter < filters; ++filter) {
        combine(totals + filter * width + done, total_stride, std::min(run, input_[3] - channel),
                result + channel,
                taps_[phase].at({1, first_filter + filter}, {1, first_filter + filter + kLeadFilters}));
      }
      done += run;
    }
  }

  Shape input_;
  Shape output_;
  Shape kernel_;
  Pass pass_;
  KernelSettings settings_;
  Extent grid_;
  std::vector<Patches> inputs_;
  std::vector<Patches> gradients_;
  std::vector<Patches> taps_;
  int64_t tiles_;
  int64_t phase_depth_;
  int64_t depth_;
  int64_t depth_blocks_;
  int64_t blocks_;
  PartialSums sums_;
};

}  // namespace

KernelPtr new_weight_grad(const Group& group, KernelSettings settings) {
  if (attribute_of<Winograd>(group).stride == 1) return std::make_unique<WeightGrad<3>>(group, settings);
  return std::make_unique<WeightGrad<2>>(group, settings);
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lehr::cpu {

HWY_EXPORT(new_weight_grad);
KernelPtr make_winograd_weight_grad(const Group& group, KernelSettings settings) {
  return HWY_DYNAMIC_DISPATCH(new_weight_grad)(group, settings);
}

}  // namespace lehr::cpu
#endif
