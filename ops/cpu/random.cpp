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
        inputs_(group.inputs.size()),
        threads_(threads) {}

  void run(const Operands& operands) const override {
    const int64_t first = inputs_ > 1 ? *operands.at<int64_t>(1) : 0;
    const int64_t batches = ceil_div(first % kBatch + elements_, kBatch);
    parallel_ranges(threads_, batches, 8 * kBatch, [&](int64_t begin, int64_t end) {
      for (int64_t batch = begin; batch < end; ++batch)
        draw(*operands.at<int64_t>(0), first / kBatch + batch, first, operands.at(inputs_));
    });
  }

 private:
  static constexpr int64_t kBatch = 4 * kLanes;  // Each lane runs one block.

  HWY_FLATTEN void draw(int64_t key, int64_t batch, int64_t first, float* out) const {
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
    float edge[kBatch];
    const int64_t place = batch * kBatch - first;
    const bool inside = place >= 0 && place + kBatch <= elements_;
    hn::StoreInterleaved4(values[0].lanes, values[1].lanes, values[2].lanes, values[3].lanes, kFloats,
                          inside ? out + place : edge);
    if (inside) return;
    for (int64_t i = std::max<int64_t>(place, 0); i < std::min(place + kBatch, elements_); ++i)
      out[i] = edge[i - place];
  }

  int64_t elements_;
  bool normal_;
  size_t inputs_;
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
