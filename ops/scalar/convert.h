#pragma once

#include <concepts>
#include <cstdint>
#include <limits>

namespace lehr {

// A cast that is defined for every value: reals saturate on the way to integers, and NaN becomes 0.
template <class To, class From>
To convert(From value) {
  if constexpr (std::same_as<To, std::int64_t> && std::floating_point<From>) {
    if (value >= From(0x1p63)) return std::numeric_limits<To>::max();
    if (value <= From(-0x1p63)) return std::numeric_limits<To>::min();
    if (value != value) return 0;
  }
  return static_cast<To>(value);
}

}  // namespace lehr
