#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>

namespace lehr {

using std::int64_t;

inline constexpr int kMaxRank = 8;

// One integer per axis, stored inline so that small ops do not allocate.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<int64_t> values);
  static Dims filled(int rank, int64_t value);

  int rank() const { return rank_; }
  // Negative positions count from the end.
  int64_t operator[](int64_t axis) const { return values_[axis < 0 ? axis + rank_ : axis]; }
  int64_t& operator[](int64_t axis) { return values_[axis < 0 ? axis + rank_ : axis]; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return values_.data() + rank_; }

  void push_back(int64_t value);
  Dims with(int axis, int64_t value) const;
  Dims without(int axis) const;
  Dims inserted(int axis, int64_t value) const;
  Dims range(int first, int last) const;

  int64_t product() const {
    int64_t result = 1;
    for (const int64_t value : *this) result *= value;
    return result;
  }
  bool operator==(const Dims& other) const { return std::ranges::equal(*this, other); }

 private:
  std::array<int64_t, kMaxRank> values_{};
  int rank_ = 0;
};

using Shape = Dims;
using Axes = Dims;
using Strides = Dims;

std::string to_string(const Dims& dims);

// Refuses negative sizes and element counts that would overflow.
void check_shape(const char* op, const Shape& shape);

// The position of a possibly negative axis, or an error in the name of `op`.
int resolve_axis(const char* op, int64_t axis, const Shape& shape);

// NumPy's rule; nothing if the shapes are incompatible.
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);

Strides row_major_strides(const Shape& shape);

// The strides that read a row-major `source` as if it had the shape `target`.
Strides broadcast_strides(const Shape& source, const Shape& target);

// The offset under `strides` of the element at row-major position `index` of `shape`.
inline int64_t offset_of(int64_t index, const Shape& shape, const Strides& strides) {
  int64_t offset = 0;
  for (int axis = shape.rank() - 1; axis > 0; --axis) {
    offset += index % shape[axis] * strides[axis];
    index /= shape[axis];
  }
  return shape.rank() == 0 ? 0 : offset + index * strides[0];
}

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }

}  // namespace lehr

template <>
struct fmt::formatter<lehr::Dims> : fmt::formatter<std::string> {
  auto format(const lehr::Dims& dims, format_context& context) const {
    return formatter<std::string>::format(lehr::to_string(dims), context);
  }
};
