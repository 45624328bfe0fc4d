#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lehr {

enum class DType : std::uint8_t { f32, f64, i64, boolean };

enum class DTypeKind : std::uint8_t { boolean, integer, floating };

struct DTypeInfo {
  std::string_view name;
  size_t size;
  DTypeKind kind;
};

constexpr DTypeInfo info_of(DType dtype) {
  switch (dtype) {
    case DType::f32: return {"f32", 4, DTypeKind::floating};
    case DType::f64: return {"f64", 8, DTypeKind::floating};
    case DType::i64: return {"i64", 8, DTypeKind::integer};
    case DType::boolean: return {"bool", 1, DTypeKind::boolean};
  }
  __builtin_unreachable();
}

constexpr std::string_view format_as(DType dtype) { return info_of(dtype).name; }
constexpr size_t size_of(DType dtype) { return info_of(dtype).size; }
constexpr bool is_float(DType dtype) { return info_of(dtype).kind == DTypeKind::floating; }

// The dtype in which two operands meet. f32 and f64 have none: mixing them is nearly always a mistake.
std::optional<DType> promote_types(DType a, DType b);

template <class T>
concept Element = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::int64_t> ||
                  std::same_as<T, bool>;

template <Element T>
inline constexpr DType kDTypeOf = std::same_as<T, float>          ? DType::f32
                                  : std::same_as<T, double>       ? DType::f64
                                  : std::same_as<T, std::int64_t> ? DType::i64
                                                                  : DType::boolean;

// Calls `visitor` with a zero of the C++ type that stores `dtype`.
template <class Visitor>
constexpr decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::f32: return visitor(float{});
    case DType::f64: return visitor(double{});
    case DType::i64: return visitor(std::int64_t{});
    case DType::boolean: return visitor(bool{});
  }
  __builtin_unreachable();
}

}  // namespace lehr
