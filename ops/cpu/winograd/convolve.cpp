// Winograd convolution and input gradient: a chunk of tiles is transformed, multiplied by the transformed
// weights at each point, and transformed back, all within one thread's cache.

#include <lehr/ops/compile/cost.h>
#include <lehr/ops/cpu/custom_ops.h>
#include <lehr/ops/cpu/targets.h>
#include <lehr/ops/cpu/threads.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/winograd/convolve.cpp"
#include <hwy/foreach_target.h>
#include <lehr/ops/cpu/product-inl.h>
#include <lehr/ops/cpu/winograd/transforms-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {
namespace {

template <int kTaps>
class Convolve final : public Kernel {
 public:
  Convolve(const Group& group, int threads)
      : channels_(group.input_spec(0).shape[3]),
        layout_(attribute_of<Winograd>(group), channels_, group.last().shape()[3]),
        threads_(threads),
        slab_(layout_.transformed ? layout_.depth : std::min(layout_.depth, kBlock)) {
    const Shape& result = group.last().shape();
    const std::vector<Pass> passes = passes_of(attribute_of<Winograd>(group));
    const int64_t tile_side = kTileSide * passes[0].result.step;
    grid_ = {ceil_div(result[1], tile_side), ceil_div(result[2], tile_side)};
    tiles_ = result[0] * grid_.height * grid_.width;
    for (const Pass& pass : passes) {
      sources_.push_back(pixel_patches(pass, group.input_spec(0).shape, grid_, kInputMatrix<kTaps>.kSize));
      results_.emplace_back(result, pass.result, grid_, kTileSide);
    }
    divide_work();
  }

  void run(const Operands& operands) const override {
    parallel_for(threads_, chunks_ * groups_, [&](int64_t task) {
      for (int64_t pass = 0; pass < layout_.passes; ++pass) {
        run_chunk(operands, pass, task / groups_ * chunk_tiles_,
                  Share(layout_.blocks, groups_, task % groups_));
      }
    });
  }

 private:
  static constexpr int64_t kPoints = kInputMatrix<kTaps>.kPoints * kInputMatrix<kTaps>.kPoints;

  // A chunk has enough tiles to repay fetching or transforming the weights, and few enough to stay in cache.
  void divide_work() {
    constexpr int64_t kCachedFloats = 96 << 10;
    constexpr int64_t kFewestTiles = 24;
    constexpr int64_t kMostTiles = 64;
    const int64_t fitting = kCachedFloats / (kPoints * (layout_.depth + layout_.block_width));
    const int64_t wanted =
        layout_.transformed ? std::clamp(fitting / 8 * 8, kFewestTiles, kMostTiles) : kMostTiles;
    chunks_ = ceil_div(tiles_, wanted);
    // Threads split the result's channels before they make chunks smaller.
    groups_ = std::min(layout_.blocks, ceil_div(threads_, chunks_));
    if (chunks_ * groups_ < 8 * int64_t{threads_})
      chunks_ = std::min(tiles_, round_up(chunks_, ceil_div(threads_, groups_)));
    chunk_tiles_ = ceil_div(tiles_, chunks_);
    if (chunk_tiles_ > 8) chunk_tiles_ = round_up(chunk_tiles_, 8);
    chunks_ = ceil_div(tiles_, chunk_tiles_);
  }

  void transform_weights(const float* plain, int64_t rows, int64_t columns, float* out) const {
    constexpr unsigned kAll = (1U << kTaps) - 1;
    const int64_t width = layout_.block_width;
    const Patch patch{0, width, kTaps * width, kAll, kAll, 2 * layout_.plain_row()};
    for (int64_t row = 0; row < rows; ++row) {
      evaluate_patch<kTapMatrix<kTaps>>(plain + row * layout_.plain_row(), patch, round_up(columns, kLanes),
                                        columns, out + row * width, layout_.point_stride(slab_));
    }
  }

  void run_chunk(const Operands& operands, int64_t pass, int64_t first_tile, Share blocks) const {
    const int64_t tiles = std::min(chunk_tiles_, tiles_ - first_tile);
    const int64_t used_depth = layout_.depth - layout_.phase_depth + channels_;
    const int64_t width = layout_.block_width;

    // products are [point][tile][column], and fresh is one slab of weights as [point][depth][column].
    Slabs inputs{nullptr, slab_, tiles * slab_ + kLine, kPoints};
    const int64_t input_floats = ceil_div(layout_.depth, slab_) * inputs.slab_stride();
    const int64_t product_stride = layout_.point_stride(tiles);
    const int64_t weight_stride = layout_.point_stride(slab_);
    inputs.data =
        thread_scratch(input_floats + kPoints * (product_stride + (layout_.transformed ? 0 : weight_stride)));
    float* products = inputs.data + input_floats;
    float* fresh = products + kPoints * product_stride;

    evaluate_tiles<kInputMatrix<kTaps>>(operands.at(0), sources_[pass], {grid_, first_tile}, tiles, 0,
                                        layout_.depth, inputs);
    for (int64_t block = blocks.begin; block < blocks.end; ++block) {
      const int64_t columns = layout_.columns_in(block);
      const float* packed = operands.at(1) + (pass * layout_.blocks + block) * layout_.block_floats();
      for (int64_t first = 0; first < used_depth; first += slab_) {
        const int64_t depth = std::min(slab_, used_depth - first);
        if (!layout_.transformed)
          transform_weights(packed + first * layout_.plain_row(), depth, columns, fresh);
        const float* weights = layout_.transformed ? packed : fresh;
        const float* slab = inputs.data + first / slab_ * inputs.slab_stride();
        for (int64_t point = 0; point < kPoints; ++point) {
          multiply<false>({slab + point * inputs.point_stride, slab_, weights + point * weight_stride, width,
                           products + point * product_stride, width, tiles, depth, round_up(columns, kLanes),
                           first > 0});
        }
      }
      TileCursor tile(grid_, first_tile);
      TileCursor later(grid_, first_tile + ceil_div(kLeadChannels, columns));
      for (int64_t t = 0; t < tiles; ++t, tile.advance(), later.advance()) {
        combine_patch<kOutputMatrix<kTaps>, false>(products + t * width, product_stride, columns,
                                                   operands.at(2) + block * kBlock,
                                                   results_[pass].at(tile, later));
      }
    }
  }

  int64_t channels_;
  WeightLayout layout_;
  int threads_;
  int64_t slab_;  // how much of the depth one product covers
  Extent grid_ = 0;
  int64_t tiles_;
  std::vector<std::vector<Patches>> sources_;  // for each pass and phase
  std::vector<Patches> results_;
  int64_t chunk_tiles_;
  int64_t chunks_;
  int64_t groups_;
};

}  // namespace

KernelPtr new_convolution(const Group& group, int threads) {
  if (attribute_of<Winograd>(group).stride == 1) return std::make_unique<Convolve<3>>(group, threads);
  return std::make_unique<Convolve<2>>(group, threads);
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lehr::cpu {

HWY_EXPORT(new_convolution);
KernelPtr make_winograd_convolution(const Group& group, int threads) {
  return HWY_DYNAMIC_DISPATCH(new_convolution)(group, threads);
}

}  // namespace lehr::cpu
#endif
