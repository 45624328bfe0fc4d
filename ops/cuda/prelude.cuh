// What every generated kernel starts with. The build pastes in the headers named here, and embeds the result.
#ifndef LEHR_PRELUDE
#define LEHR_PRELUDE

#include <lehr/ops/scalar/convert.h>

namespace lehr {

using i64 = long long;
// Sums and products of i64 values cannot overflow it, so they saturate when stored, as on the CPU.
using i128 = __int128;

#define LEHR_FROM_LIBM(name, libm)                    \
  inline float name(float x) { return ::libm##f(x); } \
  inline double name(double x) { return ::libm(x); }
LEHR_FROM_LIBM(abs, fabs)
LEHR_FROM_LIBM(floor, floor)
LEHR_FROM_LIBM(exp, exp)
LEHR_FROM_LIBM(expm1, expm1)
LEHR_FROM_LIBM(log, log)
LEHR_FROM_LIBM(log1p, log1p)
LEHR_FROM_LIBM(sqrt, sqrt)
LEHR_FROM_LIBM(sin, sin)
LEHR_FROM_LIBM(cos, cos)
LEHR_FROM_LIBM(tanh, tanh)
LEHR_FROM_LIBM(erf, erf)
LEHR_FROM_LIBM(normal_cdf, normcdf)
// powf can be a few ulps off even where f32 holds the exact result.
inline float pow(float x, float y) { return float(::pow(double(x), double(y))); }
inline double pow(double x, double y) { return ::pow(x, y); }
inline i128 abs(i128 x) { return x < 0 ? -x : x; }
inline i128 floor(i128 x) { return x; }
inline unsigned mul_high(unsigned a, unsigned b) { return __umulhi(a, b); }

template <class T>
T select(bool condition, T a, T b) {
  return condition ? a : b;
}

#include <lehr/ops/scalar/formulas-inl.h>
#include <lehr/ops/scalar/random-inl.h>

// Neighbouring elements, which one instruction moves. A pack of one stands for the same value in every lane.
template <class T, int kLanes>
struct alignas(sizeof(T) * kLanes) Pack {
  T& operator[](int lane) { return values[kLanes == 1 ? 0 : lane]; }
  T values[kLanes];
};

template <int kLanes, class T>
Pack<T, kLanes>& pack_at(T* address) {
  return *reinterpret_cast<Pack<T, kLanes>*>(address);
}

// The state of a reduction. All zeros is the state before any element.
template <class T, class Index>
struct Sum {
  void add(T element, Index) { value += element; }
  void merge(const Sum& other) { value += other.value; }
  T value;
};

// The first NaN, or else the first largest.
template <class T, class Index>
struct Largest {
  void add(T element, Index position) { merge({element, position + 1}); }
  void merge(const Largest& other) {
    const bool tied = other.value == value || (other.value != other.value && value != value);
    const bool better = tied ? other.ordinal < ordinal : value == value && !(other.value < value);
    if (other.ordinal != 0 && (ordinal == 0 || better)) *this = other;
  }
  T value;
  Index ordinal;
};

// One axis of a window that slides over `fine` pixels to make `coarse` ones. Index is unsigned, so a pixel
// that does not exist comes out as too large.
template <class Index>
struct Slide {
  Index fine_of(Index pixel, Index tap) const { return pixel * stride + tap * dilation - padding; }
  Index coarse_of(Index pixel, Index tap) const {
    const Index start = pixel + padding - tap * dilation;
    return start % stride == 0 ? start / stride : coarse;
  }
  Index fine, coarse, taps, stride, padding, dilation;
};

}  // namespace lehr

#endif
