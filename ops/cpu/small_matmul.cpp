#include <lehr/ops/cpu/kernels.h>
#include <lehr/ops/cpu/targets.h>
#include <lehr/ops/cpu/threads.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/small_matmul.cpp"
#include <hwy/foreach_target.h>
#include <lehr/ops/cpu/product-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {
namespace {

// Products with a narrow operand, straight from the operands as they lie.
class SmallMatmul final : public Kernel {
 public:
  SmallMatmul(const Group& group, KernelSettings settings)
      : transposed_(group.last().primitive.get<Transposed>().left),
        accumulate_(settings.accumulate),
        rows_(group.last().shape()[-2]),
        depth_(group.input_spec(1).shape[-2]),
        columns_(group.last().shape()[-1]),
        count_(group.last().spec.elements() / (rows_ * columns_)),
        blocks_(count_ * ceil_div(rows_, kBlockRows)),
        sums_{count_ * rows_ * columns_} {
    constexpr int64_t kProductsWorthAThread = 1 << 19;
    threads_ = static_cast<int>(
        std::clamp<int64_t>(sums_.floats * depth_ / kProductsWorthAThread, 1, settings.threads));
    // A weight gradient is small but deep, so its threads split the depth and then add up.
    if (blocks_ < 2 * threads_) sums_.parts = std::clamp<int64_t>(depth_ / kBlockDepth, 1, threads_);
  }

  size_t workspace_bytes() const override { return sums_.workspace_bytes(); }

  void run(const Operands& operands) const override {
    const int64_t ranges = sums_.parts > 1 ? 1 : std::min<int64_t>(blocks_, threads_);
    parallel_for(threads_, sums_.parts * ranges, [&](int64_t task) {
      const int64_t part = task / ranges;
      run_blocks(operands, Share(blocks_, ranges, task % ranges), Share(depth_, sums_.parts, part),
                 sums_.place_of(part, operands), part == 0 && accumulate_);
    });
    sums_.add_up(operands, 1);
  }

 private:
  static constexpr int64_t kBlockRows = 72;
  static constexpr int64_t kBlockDepth = 128;

  void run_blocks(const Operands& operands, Share blocks, Share depths, float* result,
                  bool accumulate) const {
    const int64_t blocks_each = blocks_ / count_;
    for (int64_t block = blocks.begin; block < blocks.end; ++block) {
      const int64_t matrix = block / blocks_each;
      const int64_t row = block % blocks_each * kBlockRows;
      for (int64_t k = depths.begin; k < depths.end; k += kBlockDepth) {
        const Product product{
            operands.at(0) + matrix * rows_ * depth_ + (transposed_ ? k * rows_ + row : row * depth_ + k),
            transposed_ ? rows_ : depth_,
            operands.at(1) + (matrix * depth_ + k) * columns_,
            columns_,
            result + (matrix * rows_ + row) * columns_,
            columns_,
            std::min(kBlockRows, rows_ - row),
            std::min(kBlockDepth, depths.end - k),
            columns_,
            accumulate || k > depths.begin};
        transposed_ ? multiply<true>(product) : multiply<false>(product);
      }
    }
  }

  bool transposed_;
  bool accumulate_;
  int64_t rows_;
  int64_t depth_;
  int64_t columns_;
  int64_t count_;
  int64_t blocks_;
  int threads_ = 1;
  PartialSums sums_;
};

}  // namespace

KernelPtr new_small_matmul(const Group& group, KernelSettings settings) {
  return std::make_unique<SmallMatmul>(group, settings);
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lehr::cpu {

HWY_EXPORT(new_small_matmul);
KernelPtr make_small_matmul(const Group& group, KernelSettings settings) {
  return HWY_DYNAMIC_DISPATCH(new_small_matmul)(group, settings);
}

}  // namespace lehr::cpu
#endif
