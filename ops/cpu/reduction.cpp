#include <lehr/ops/compile/layout.h>
#include <lehr/ops/cpu/kernels.h>
#include <lehr/ops/cpu/targets.h>
#include <lehr/ops/cpu/threads.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/reduction.cpp"
#include <hwy/foreach_target.h>
#include <lehr/ops/cpu/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {
namespace {

struct Sum {
  static constexpr float kNeutral = 0;
  static HWY_INLINE Vector combine(Vector a, Vector b) { return hn::Add(a, b); }
  static HWY_INLINE float finish(Vector lanes) { return hn::ReduceSum(kFloats, lanes); }
};

struct Max {
  static constexpr float kNeutral = -std::numeric_limits<float>::infinity();
  static HWY_INLINE Vector combine(Vector a, Vector b) { return formula::maximum<formula::Real>(a, b).lanes; }
  static HWY_INLINE float finish(Vector lanes) {
    return hn::AllFalse(kFloats, hn::IsNaN(lanes)) ? hn::ReduceMax(kFloats, lanes)
                                                   : hn::ReduceSum(kFloats, lanes);
  }
};

// Combines `count` vectors that lie `stride` apart, on four independent chains.
template <class Reducer>
HWY_INLINE Vector combine_all(const float* from, int64_t count, int64_t stride, int64_t lanes) {
  Vector chains[4];
  LEHR_UNROLL
  for (Vector& chain : chains) chain = splat(Reducer::kNeutral);
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    LEHR_UNROLL
    for (int k = 0; k < 4; ++k) chains[k] = Reducer::combine(chains[k], load(from + (i + k) * stride, lanes));
  }
  for (; i < count; ++i) chains[0] = Reducer::combine(chains[0], load(from + i * stride, lanes));
  return Reducer::combine(Reducer::combine(chains[0], chains[1]), Reducer::combine(chains[2], chains[3]));
}

// Takes [outer, length, inner] to [outer, blocks, inner]. Short blocks keep the rounding error small, give
// threads work, and do not depend on how many threads there are.
struct Stage {
  int64_t outer;
  int64_t length;
  int64_t inner;

  int64_t block_length() const { return std::clamp<int64_t>(8192 / inner, 16, inner == 1 ? 8192 : 512); }
  int64_t blocks() const { return ceil_div(length, block_length()); }
  int64_t results() const { return outer * blocks() * inner; }
};

template <class Reducer>
class Reduction final : public Kernel {
 public:
  Reduction(const Group& group, int threads) : threads_(threads) {
    const Shape& source = group.input_spec(0).shape;
    const Layout layout(source, {broadcast_strides(group.last().shape(), source)});
    Shape shape = layout.shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      while (layout.strides[0][axis] == 0 && shape[axis] > 1) {
        stages_.push_back(
            {shape.range(0, axis).product(), shape[axis], shape.range(axis + 1, shape.rank()).product()});
        shape[axis] = stages_.back().blocks();
      }
    }
    if (stages_.empty()) stages_.push_back({1, 1, shape.product()});
  }

  size_t workspace_bytes() const override {
    int64_t floats = 0;
    for (const Stage& stage : std::span(stages_).first(stages_.size() - 1)) floats += stage.results();
    return floats * sizeof(float);
  }

  void run(const Operands& operands) const override {
    const float* from = operands.at(0);
    auto* spare = reinterpret_cast<float*>(operands.workspace);
    for (const Stage& stage : stages_) {
      float* to = &stage == &stages_.back() ? operands.at(1) : spare;
      parallel_ranges(threads_, stage.outer * stage.blocks(),
                      std::min(stage.length, stage.block_length()) * stage.inner,
                      [&](int64_t begin, int64_t end) { reduce_blocks(stage, from, to, begin, end); });
      from = to;
      spare = to + stage.results();
    }
  }

 private:
  static void reduce_blocks(const Stage& stage, const float* from, float* to, int64_t begin, int64_t end) {
    const int64_t blocks = stage.blocks();
    const int64_t block_length = stage.block_length();
    for (int64_t block = begin; block < end; ++block) {
      const int64_t first = blocks == 1 ? 0 : block % blocks * block_length;
      const int64_t length = std::min(block_length, stage.length - first);
      const float* source =
          from + ((blocks == 1 ? block : block / blocks) * stage.length + first) * stage.inner;
      if (stage.inner == 1) {
        const int64_t whole = length / kLanes * kLanes;
        const Vector rest = hn::LoadNOr(splat(Reducer::kNeutral), kFloats, source + whole, length - whole);
        to[block] = Reducer::finish(
            Reducer::combine(combine_all<Reducer>(source, length / kLanes, kLanes, kLanes), rest));
        continue;
      }
      for (int64_t column = 0; column < stage.inner; column += kLanes) {
        const int64_t lanes = stage.inner - column;
        store(combine_all<Reducer>(source + column, length, stage.inner, lanes),
              to + block * stage.inner + column, lanes);
      }
    }
  }

  int threads_;
  std::vector<Stage> stages_;
};

}  // namespace

KernelPtr new_reduction(const Group& group, int threads) {
  if (group.last().op() == Op::sum) return std::make_unique<Reduction<Sum>>(group, threads);
  return std::make_unique<Reduction<Max>>(group, threads);
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lehr::cpu {

HWY_EXPORT(new_reduction);
KernelPtr make_reduction(const Group& group, int threads) {
  return HWY_DYNAMIC_DISPATCH(new_reduction)(group, threads);
}

}  // namespace lehr::cpu
#endif
