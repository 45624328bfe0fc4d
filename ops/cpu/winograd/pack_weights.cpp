// Lays weights out for a Winograd convolution, and transforms those that are small enough to keep so.

#include <lehr/ops/cpu/custom_ops.h>
#include <lehr/ops/cpu/targets.h>
#include <lehr/ops/cpu/threads.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/winograd/pack_weights.cpp"
#include <hwy/foreach_target.h>
#include <lehr/ops/cpu/winograd/transforms-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {
namespace {

template <int kTaps>
class Packing final : public Kernel {
 public:
  Packing(const Group& group, int threads)
      : channels_(group.input_spec(0).shape[0]),
        layout_(attribute_of<Winograd>(group), channels_, group.input_spec(0).shape[3]),
        threads_(threads) {
    for (const Pass& pass : passes_of(attribute_of<Winograd>(group))) {
      taps_.push_back(tap_patches(pass, group.input_spec(0).shape, kTaps));
    }
  }

  void run(const Operands& operands) const override {
    parallel_ranges(threads_, layout_.phase_depth, layout_.floats() / layout_.phase_depth,
                    [&](int64_t begin, int64_t end) {
                      for (int64_t channel = begin; channel < end; ++channel) {
                        for (int64_t pass = 0; pass < layout_.passes; ++pass)
                          pack_channel(operands.at(0), operands.at(1), pass, channel);
                      }
                    });
  }

 private:
  void pack_channel(const float* plain, float* packed, int64_t pass, int64_t channel) const {
    const int64_t width = layout_.block_width;
    for (int64_t phase = 0; phase < std::ssize(taps_[pass]); ++phase) {
      Patch patch = taps_[pass][phase].at({1, channel}, {1, channel + 1});
      if (channel >= channels_) patch.rows = 0;
      const int64_t row = phase * layout_.phase_depth + channel;
      for (int64_t block = 0; block < layout_.blocks; ++block) {
        const float* from = plain + block * kBlock;
        float* to = packed + (pass * layout_.blocks + block) * layout_.block_floats();
        const int64_t columns = layout_.columns_in(block);
        if (layout_.transformed) {
          evaluate_patch<kTapMatrix<kTaps>>(from, patch, columns, columns, to + row * width,
                                            layout_.point_stride(layout_.depth));
        } else {
          evaluate_patch<kIdentity<kTaps>>(from, patch, columns, columns, to + row * layout_.plain_row(),
                                           width);
        }
      }
    }
  }

  int64_t channels_;
  WeightLayout layout_;
  int threads_;
  std::vector<std::vector<Patches>> taps_;  // for each pass and phase
};

}  // namespace

KernelPtr new_packing(const Group& group, int threads) {
  if (attribute_of<Winograd>(group).stride == 1) return std::make_unique<Packing<3>>(group, threads);
  return std::make_unique<Packing<2>>(group, threads);
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lehr::cpu {

HWY_EXPORT(new_packing);
KernelPtr make_winograd_packing(const Group& group, int threads) {
  return HWY_DYNAMIC_DISPATCH(new_packing)(group, threads);
}

}  // namespace lehr::cpu
#endif
