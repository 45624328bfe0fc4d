// Small matrix products over data that is already in cache. Highway includes this once per target.
#if defined(LEHR_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LEHR_PRODUCT_INL_H
#undef LEHR_PRODUCT_INL_H
#else
#define LEHR_PRODUCT_INL_H
#endif

#include <hwy/cache_control.h>
#include <lehr/ops/cpu/vector-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {

// c = a·b or c += a·b, for row-major matrices with the given distances between rows.
struct Product {
  const float* a;
  int64_t a_stride;
  const float* b;
  int64_t b_stride;
  float* c;
  int64_t c_stride;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  bool accumulate;
};

// A block of c that fits in registers.
template <bool kTransposedA, int kRows, int kVectors, bool kPartial>
HWY_INLINE void multiply_block(const Product& p, int64_t row, int64_t column) {
  const int64_t lanes = kPartial ? p.columns - column : kLanes;
  const int64_t down = kTransposedA ? 1 : p.a_stride;
  const int64_t along = kTransposedA ? p.a_stride : 1;
  const int64_t b_stride = p.b_stride;
  const int64_t c_stride = p.c_stride;
  const float* a = p.a + row * down;
  const float* b = p.b + column;
  float* c = p.c + row * c_stride + column;

  Vector totals[kRows][kVectors];
  LEHR_UNROLL
  for (int i = 0; i < kRows; ++i) {
    LEHR_UNROLL
    for (int v = 0; v < kVectors; ++v) totals[i][v] = hn::Zero(kFloats);
  }
#pragma GCC unroll 2
  for (int64_t k = p.depth; k > 0; --k, a += along, b += b_stride) {
    Vector right[kVectors];
    LEHR_UNROLL
    for (int v = 0; v < kVectors; ++v) right[v] = load(b + v * kLanes, lanes);
    LEHR_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const Vector left = splat(a[i * down]);
      LEHR_UNROLL
      for (int v = 0; v < kVectors; ++v) totals[i][v] = hn::MulAdd(left, right[v], totals[i][v]);
    }
  }
  const bool accumulate = p.accumulate;
  LEHR_UNROLL
  for (int i = 0; i < kRows; ++i) {
    LEHR_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      float* to = c + i * c_stride + v * kLanes;
      store(accumulate ? hn::Add(totals[i][v], load(to, lanes)) : totals[i][v], to, lanes);
    }
  }
}

inline constexpr bool kManyRegisters = HWY_REGISTERS >= 32;

template <bool kTransposedA, int kVectors, bool kPartial = false>
HWY_NOINLINE void multiply_panel(const Product& p, int64_t column) {
  constexpr int kRows = kVectors == (kManyRegisters ? 4 : 2) ? 6 : 8;
  int64_t row = 0;
  // Eight rows go faster as 4 + 4 than as 6 + 2.
  for (; row + kRows <= p.rows && (kRows == 8 || p.rows - row != 8); row += kRows) {
    multiply_block<kTransposedA, kRows, kVectors, kPartial>(p, row, column);
  }
  for (; row + 4 <= p.rows; row += 4) multiply_block<kTransposedA, 4, kVectors, kPartial>(p, row, column);
  for (; row + 2 <= p.rows; row += 2) multiply_block<kTransposedA, 2, kVectors, kPartial>(p, row, column);
  if (row < p.rows) multiply_block<kTransposedA, 1, kVectors, kPartial>(p, row, column);
}

template <bool kTransposedA>
HWY_INLINE void multiply(const Product& p) {
  int64_t column = 0;
  if constexpr (kManyRegisters) {
    for (; column + 4 * kLanes <= p.columns; column += 4 * kLanes) multiply_panel<kTransposedA, 4>(p, column);
    for (; column + 3 * kLanes <= p.columns; column += 3 * kLanes) multiply_panel<kTransposedA, 3>(p, column);
  }
  for (; column + 2 * kLanes <= p.columns; column += 2 * kLanes) multiply_panel<kTransposedA, 2>(p, column);
  for (; column + kLanes <= p.columns; column += kLanes) multiply_panel<kTransposedA, 1>(p, column);
  if (column < p.columns) multiply_panel<kTransposedA, 1, true>(p, column);
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
