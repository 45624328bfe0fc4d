#pragma once

// It includes nothing, because GPU kernels are compiled without a standard library.

namespace lehr {

template <class T>
inline constexpr bool kIsReal = T(0.5) != T(0) && T(0.5) != T(1);

// A cast that is defined for every value: numbers saturate on the way to i64, and NaN becomes 0.
template <class To, class From>
To convert(From value) {
  if constexpr (sizeof(To) == 8 && !kIsReal<To> && (kIsReal<From> || sizeof(From) > 8)) {
    constexpr To kMost = 0x7FFFFFFFFFFFFFFF;
    if (value >= From(0x1p63)) return kMost;
    if (value <= From(-0x1p63)) return -kMost - 1;
    if (value != value) return 0;
  }
  return static_cast<To>(value);
}

}  // namespace lehr
