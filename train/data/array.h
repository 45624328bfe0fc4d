#pragma once

#include <lehr/models/files/file_io.h>
#include <lehr/ops/shape.h>

namespace lehr {

struct NumberType {
  char kind = 'u';  // as NumPy has it: u, i, f or b
  int bytes = 1;
  bool big_endian = false;

  bool operator==(const NumberType&) const = default;
};

// A view of numbers that are still in the type and order that the file had. Views copy nothing.
class RawArray {
 public:
  // Row-major.
  RawArray(const Shape& shape, NumberType type, Bytes bytes);

  template <class T>
  static RawArray of(const std::vector<T>& values, const Shape& shape) {
    const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
    const auto* first = reinterpret_cast<const char*>(values.data());
    return {shape, {kind, sizeof(T)}, Bytes(std::string(first, first + values.size() * sizeof(T)))};
  }

  const Shape& shape() const { return shape_; }
  NumberType type() const { return type_; }
  // All the bytes behind the view.
  std::string_view storage() const { return bytes_.view(); }

  RawArray operator[](int64_t index) const;
  RawArray sliced(int axis, int64_t first, int64_t count) const;
  RawArray reversed(int axis) const;
  // Axis i of the result is axis order[i] of this.
  RawArray transposed(const Axes& order) const;
  // Divides an axis in two, of which the first has `count` entries.
  RawArray split(int axis, int64_t count) const;
  RawArray with_new_axis(int axis) const;

  // Every element in row-major order, as float or double.
  template <class T>
  void read(std::span<T> values) const;
  std::vector<double> values() const;
  // The same, in the type that they have.
  void append_bytes_to(std::string& bytes) const;

 private:
  template <class Visit>
  void for_each_run(const Visit& visit) const;

  Shape shape_;
  Strides strides_;
  int64_t origin_ = 0;
  NumberType type_;
  Bytes bytes_;
};

// Reads the data that a header has described, which must end the file.
RawArray read_elements(FileReader& reader, const Shape& shape, NumberType type);

}  // namespace lehr
