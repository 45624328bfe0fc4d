#include <lehr/ops/cpu/vector_loops.h>

#include <lehr/ops/cpu/targets.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/vector_loops.cpp"
#include <hwy/foreach_target.h>
#include <lehr/ops/cpu/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {
namespace {

using formula::Real;

#define LEHR_OPERANDS_1 Real(load(a + i, count))
#define LEHR_OPERANDS_2 LEHR_OPERANDS_1, Real(load(b + i, count))
#define LEHR_OPERANDS_3 LEHR_OPERANDS_2, Real(load(c + i, count))
#define LEHR_STEP(name, operands)                                                        \
  HWY_INLINE Real name##_at(const float* a, [[maybe_unused]] const float* b,             \
                            [[maybe_unused]] const float* c, int64_t i, int64_t count) { \
    return formula::name(LEHR_OPERANDS_##operands);                                      \
  }
LEHR_FORMULA_OPS(LEHR_STEP)

template <auto kStep>
HWY_FLATTEN void loop(float* out, const float* a, const float* b, const float* c, int64_t count) {
  int64_t i = 0;
#pragma GCC unroll 2
  for (; i + kLanes <= count; i += kLanes) store(kStep(a, b, c, i, kLanes).lanes, out + i);
  if (i < count) store(kStep(a, b, c, i, count - i).lanes, out + i, count - i);
}

}  // namespace

FormulaLoop find_loop(Op op) {
#define LEHR_LOOP(name, operands) loop<name##_at>,
  static constexpr FormulaLoop kLoops[] = {LEHR_FORMULA_OPS(LEHR_LOOP)};
  return kLoops[static_cast<int>(op)];
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lehr::cpu {

HWY_EXPORT(find_loop);
FormulaLoop formula_loop(Op op) { return HWY_DYNAMIC_DISPATCH(find_loop)(op); }

}  // namespace lehr::cpu
#endif
