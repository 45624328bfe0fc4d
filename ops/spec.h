#pragma once

#include <lehr/ops/device.h>
#include <lehr/ops/shape.h>

#include <concepts>
#include <cstddef>
#include <string_view>

namespace lehr {

enum class DType : std::uint8_t { f32, f64, i64, boolean };

constexpr bool is_float(DType dtype) { return dtype == DType::f32 || dtype == DType::f64; }

constexpr std::string_view format_as(DType dtype) {
  constexpr std::array<std::string_view, 4> kNames = {"f32", "f64", "i64", "bool"};
  return kNames[static_cast<int>(dtype)];
}

template <class T>
concept Element =
    std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, int64_t> || std::same_as<T, bool>;

template <Element T>
inline constexpr DType kDTypeOf = std::same_as<T, float>     ? DType::f32
                                  : std::same_as<T, double>  ? DType::f64
                                  : std::same_as<T, int64_t> ? DType::i64
                                                             : DType::boolean;

// Calls `visitor` with a zero of the C++ type that stores `dtype`.
template <class Visitor>
constexpr decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::f32: return visitor(float{});
    case DType::f64: return visitor(double{});
    case DType::i64: return visitor(int64_t{});
    default: return visitor(bool{});
  }
}

constexpr size_t size_of(DType dtype) {
  return visit_dtype(dtype, [](auto zero) { return sizeof(zero); });
}

// Everything about a tensor but its values.
struct Spec {
  Shape shape;
  DType dtype = DType::f32;
  Device device = default_device();

  int64_t elements() const { return shape.product(); }
  size_t bytes() const { return static_cast<size_t>(elements()) * size_of(dtype); }
  Spec with(const Shape& other) const { return {other, dtype, device}; }
  Spec with(DType other) const { return {shape, other, device}; }
  bool operator==(const Spec&) const = default;
};

inline std::string format_as(const Spec& spec) {
  return fmt::format("{}{} on {}", spec.dtype, spec.shape, spec.device);
}

}  // namespace lehr
