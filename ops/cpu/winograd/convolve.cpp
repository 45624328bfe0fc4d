// Winograd convolution and input gradient: a chunk of tiles is transformed, multiplied by the transformed
// weights at each point, and transformed back, all within one thread's cache.

#include <lehr/ops/compile/cost.h>
#include <lehr/ops/cpu/kernels.h>
#include <lehr/ops/cpu/targets.h>
#include <lehr/ops/cpu/threads.h>
#include <lehr/ops/cpu/tune.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/winograd/convolve.cpp"
#include <hwy/foreach_target.h>
#include <lehr/ops/cpu/product-inl.h>
#include <lehr/ops/cpu/winograd/transforms-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {
namespace {

// Weights as [source channel, height, width, result channel], and their transform.
template <int kTaps>
struct Weights {
  Weights(const Winograd& winograd, int64_t source_channels, int64_t result_channels)
      : shape{source_channels, winograd.kernel.height, winograd.kernel.width, result_channels},
        layout(winograd, source_channels, result_channels),
        passes(passes_of(winograd)) {}

  int64_t columns_in(int64_t block) const { return std::min(kBlock, shape[3] - block * kBlock); }

  // Writes rows [first, first + rows) of one block as [point][row][column].
  void transform(const float* plain, const Pass& pass, int64_t block, int64_t first, int64_t rows, float* out,
                 int64_t point_stride) const {
    const int64_t columns = columns_in(block);
    int64_t phase = first / layout.phase_depth;
    int64_t channel = first % layout.phase_depth;
    for (int64_t row = 0; row < rows; ++row, ++channel) {
      if (channel == layout.phase_depth) {
        channel = 0;
        ++phase;
      }
      Patch taps(shape, channel, pass.phases[phase].taps, 0, 0, kTaps);
      if (channel >= shape[0]) taps.rows = 0;
      evaluate_patch<kTapMatrix<kTaps>>(plain + block * kBlock, taps, columns, columns,
                                        out + row * layout.block_width, point_stride);
    }
  }

  Shape shape;
  WeightLayout layout;
  std::vector<Pass> passes;
};

template <int kTaps>
class PackWeights final : public Kernel {
 public:
  PackWeights(const Group& group, int threads)
      : weights_(group.last().primitive.get<Winograd>(), group.input_spec(0).shape[0],
                 group.input_spec(0).shape[3]),
        threads_(threads) {}

  void run(const Operands& operands) const override {
    const WeightLayout& layout = weights_.layout;
    parallel_ranges(
        threads_, layout.passes * layout.blocks, layout.block_floats(), [&](int64_t begin, int64_t end) {
          for (int64_t task = begin; task < end; ++task) {
            weights_.transform(operands.at(0), weights_.passes[task / layout.blocks], task % layout.blocks, 0,
                               layout.depth, operands.at(1) + task * layout.block_floats(),
                               layout.point_stride(layout.depth));
          }
        });
  }

 private:
  Weights<kTaps> weights_;
  int threads_;
};

template <int kTaps>
class Convolve final : public Kernel {
 public:
  Convolve(const Group& group, int threads)
      : source_(group.input_spec(0).shape),
        result_(group.last().shape()),
        packed_(group.last().primitive.get<Winograd>().packed),
        weights_(group.last().primitive.get<Winograd>(), source_[3], result_[3]),
        threads_(threads) {
    const WeightLayout& layout = weights_.layout;
    const int64_t tile_side = kTileSide * weights_.passes[0].result.step;
    grid_ = {ceil_div(result_[1], tile_side), ceil_div(result_[2], tile_side)};
    tiles_ = result_[0] * grid_.height * grid_.width;
    slab_ = packed_ ? layout.depth : std::min<int64_t>(layout.depth, tune("SLAB", 32));

    // Enough tiles to repay fetching or transforming the weights, and few enough to stay in cache.
    const int64_t fitting = tune("L2", 64) * 1024 / (kPoints * (layout.depth + layout.block_width));
    const int64_t wanted =
        packed_ ? std::clamp<int64_t>(fitting / 8 * 8, tune("TMIN", 24), tune("TMAX", 64)) : tune("TFLY", 64);
    chunks_ = ceil_div(tiles_, wanted);
    // Threads split the result's channels before they make chunks smaller.
    groups_ = std::min(layout.blocks, ceil_div(threads, chunks_));
    if (chunks_ * groups_ < 8 * int64_t{threads}) {
      chunks_ = std::min(tiles_, round_up(chunks_, ceil_div(threads, groups_)));
    }
    chunk_tiles_ = ceil_div(tiles_, chunks_);
    if (chunk_tiles_ > 8) chunk_tiles_ = round_up(chunk_tiles_, 8);
    chunks_ = ceil_div(tiles_, chunk_tiles_);
  }

  void run(const Operands& operands) const override {
    parallel_for(threads_, chunks_ * groups_, [&](int64_t task) {
      for (int64_t pass = 0; pass < weights_.layout.passes; ++pass) {
        run_chunk(operands, pass, task / groups_, Share(weights_.layout.blocks, groups_, task % groups_));
      }
    });
  }

 private:
  static constexpr int64_t kPoints = kInputMatrix<kTaps>.kPoints * kInputMatrix<kTaps>.kPoints;

  void run_chunk(const Operands& operands, int64_t pass_index, int64_t chunk, Share blocks) const {
    const WeightLayout& layout = weights_.layout;
    const Pass& pass = weights_.passes[pass_index];
    const TileCursor first_tile(grid_, chunk * chunk_tiles_);
    const int64_t tiles = std::min(chunk_tiles_, tiles_ - chunk * chunk_tiles_);
    const int64_t used_depth = layout.depth - layout.phase_depth + source_[3];

    // inputs: [slab][point][tile][depth]; products: [point][tile][column]; fresh: one slab of weights.
    const int64_t input_stride = tiles * slab_ + kLine;
    const int64_t product_stride = layout.point_stride(tiles);
    const int64_t weight_stride = layout.point_stride(slab_);
    const int64_t input_floats = ceil_div(layout.depth, slab_) * kPoints * input_stride;
    float* inputs = thread_scratch(input_floats + kPoints * (product_stride + (packed_ ? 0 : weight_stride)));
    float* products = inputs + input_floats;
    float* fresh = products + kPoints * product_stride;

    for (int64_t first = 0; first < layout.depth; first += slab_) {
      evaluate_tiles<kInputMatrix<kTaps>>(operands.at(0), source_, pass.phases, first_tile, tiles, first,
                                          std::min(slab_, layout.depth - first),
                                          inputs + first / slab_ * kPoints * input_stride, slab_,
                                          input_stride);
    }
    for (int64_t block = blocks.begin; block < blocks.end; ++block) {
      const int64_t columns = weights_.columns_in(block);
      for (int64_t first = 0; first < used_depth; first += slab_) {
        const int64_t depth = std::min(slab_, used_depth - first);
        if (!packed_) weights_.transform(operands.at(1), pass, block, first, depth, fresh, weight_stride);
        const float* weights =
            packed_ ? operands.at(1) + (pass_index * layout.blocks + block) * layout.block_floats() : fresh;
        const float* slab = inputs + first / slab_ * kPoints * input_stride;
        for (int64_t point = 0; point < kPoints; ++point) {
          multiply<false>({slab + point * input_stride, slab_, weights + point * weight_stride,
                           layout.block_width, products + point * product_stride, layout.block_width, tiles,
                           depth, round_up(columns, kLanes), first > 0});
        }
      }
      TileCursor tile = first_tile;
      for (int64_t t = 0; t < tiles; ++t, tile.advance()) {
        combine_patch<kOutputMatrix<kTaps>, false>(products + t * layout.block_width, product_stride, columns,
                                                   operands.at(2) + block * kBlock,
                                                   tile.patch(result_, pass.result, kTileSide));
      }
    }
  }

  Shape source_;
  Shape result_;
  bool packed_;
  Weights<kTaps> weights_;
  int threads_;
  Extent grid_ = 0;
  int64_t tiles_;
  int64_t slab_;  // how much of the depth one product covers
  int64_t chunk_tiles_;
  int64_t chunks_;
  int64_t groups_;
};

template <int kTaps>
KernelPtr new_kernel(const Group& group, int threads) {
  if (group.last().op() == Op::pack_weights) return std::make_unique<PackWeights<kTaps>>(group, threads);
  return std::make_unique<Convolve<kTaps>>(group, threads);
}

}  // namespace

KernelPtr new_convolution(const Group& group, int threads) {
  return group.last().primitive.get<Winograd>().stride == 1 ? new_kernel<3>(group, threads)
                                                            : new_kernel<2>(group, threads);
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
