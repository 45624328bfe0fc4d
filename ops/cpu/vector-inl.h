// The vector type of the target being compiled. Highway includes this once per target.
#if defined(LEHR_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LEHR_VECTOR_INL_H
#undef LEHR_VECTOR_INL_H
#else
#define LEHR_VECTOR_INL_H
#endif

#include <hwy/highway.h>
#include <lehr/ops/shape.h>

#define LEHR_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr int64_t kLanes = hn::MaxLanes(kFloats);
using Vector = hn::Vec<hn::ScalableTag<float>>;

HWY_INLINE Vector splat(float value) { return hn::Set(kFloats, value); }

// At most `count` lanes touch memory; the rest load as zero.
HWY_INLINE Vector load(const float* from, int64_t count = kLanes) {
  return count >= kLanes ? hn::LoadU(kFloats, from) : hn::LoadN(kFloats, from, count);
}

HWY_INLINE void store(Vector values, float* to, int64_t count = kLanes) {
  count >= kLanes ? hn::StoreU(values, kFloats, to) : hn::StoreN(values, kFloats, to, count);
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
