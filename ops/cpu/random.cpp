#include <lehr/ops/cpu/kernels.h>
#include <lehr/ops/cpu/targets.h>
#include <lehr/ops/cpu/threads.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/random.cpp"
#include <hwy/foreach_target.h>
#include <lehr/ops/cpu/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {
namespace {

using formula::Real;

constexpr hn::ScalableTag<std::uint32_t> kWords;
using Words = hn::Vec<hn::ScalableTag<std::uint32_t>>;

struct Word {
  HWY_INLINE Word(Words values) : lanes(values) {}
  HWY_INLINE explicit Word(unsigned value) : lanes(hn::Set(kWords, value)) {}
  Words lanes;
};

HWY_INLINE Word operator^(Word a, Word b) { return hn::Xor(a.lanes, b.lanes); }
HWY_INLINE Word operator*(Word a, Word b) { return hn::Mul(a.lanes, b.lanes); }
HWY_INLINE Word mul_high(Word a, Word b) { return hn::MulHigh(a.lanes, b.lanes); }

#include <lehr/ops/scalar/random-inl.h>

HWY_INLINE Real uniform_from(Word word) {
  const hn::ScalableTag<std::int32_t> integers;
  return unit_interval<Real>(hn::ConvertTo(kFloats, hn::BitCast(integers, hn::ShiftRight<9>(word.lanes))));
}

class Random final : public Kernel {
 public:
  Random(const Group& group, int threads)
      : elements_(group.last().spec.elements()),
        normal_(group.last().op() == Op::normal),
        threads_(threads) {}

  void run(const Operands& operands) const override {
    parallel_ranges(threads_, ceil_div(elements_, kBatch), 8 * kBatch, [&](int64_t begin, int64_t end) {
      for (int64_t batch = begin; batch < end; ++batch) draw(*operands.at<int64_t>(0), batch, operands.at(1));
    });
  }

 private:
  static constexpr int64_t kBatch = 4 * kLanes;  // Each lane runs one block.

  HWY_FLATTEN void draw(int64_t key, int64_t batch, float* out) const {
    const int64_t block = batch * kLanes;
    Word words[4] = {hn::Iota(kWords, static_cast<std::uint32_t>(block)),
                     Word(static_cast<unsigned>(block >> 32)), Word(0), Word(0)};
    philox(words, key);
    Real values[4] = {uniform_from(words[0]), uniform_from(words[1]), uniform_from(words[2]),
                      uniform_from(words[3])};
    if (normal_) {
      make_normal(values[0], values[1]);
      make_normal(values[2], values[3]);
    }
    float tail[kBatch];
    const int64_t remaining = elements_ - batch * kBatch;
    float* to = remaining >= kBatch ? out + batch * kBatch : tail;
    hn::StoreInterleaved4(values[0].lanes, values[1].lanes, values[2].lanes, values[3].lanes, kFloats, to);
    if (remaining < kBatch) std::copy_n(tail, remaining, out + batch * kBatch);
  }

  int64_t elements_;
  bool normal_;
  int threads_;
};

}  // namespace

KernelPtr new_random(const Group& group, int threads) { return std::make_unique<Random>(group, threads); }

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lehr::cpu {

HWY_EXPORT(new_random);
KernelPtr make_random(const Group& group, int threads) {
  return HWY_DYNAMIC_DISPATCH(new_random)(group, threads);
}

}  // namespace lehr::cpu
#endif
