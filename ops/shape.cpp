#include <lehr/ops/shape.h>

#include <fmt/ranges.h>
#include <lehr/ops/error.h>

namespace lehr {

Dims::Dims(std::initializer_list<int64_t> values) {
  for (const int64_t value : values) push_back(value);
}

Dims Dims::filled(int rank, int64_t value) {
  Dims result;
  for (int axis = 0; axis < rank; ++axis) result.push_back(value);
  return result;
}

void Dims::push_back(int64_t value) {
  require(rank_ < kMaxRank, "a tensor can have at most {} axes", kMaxRank);
  values_[rank_++] = value;
}

Dims Dims::with(int axis, int64_t value) const {
  Dims result = *this;
  result[axis] = value;
  return result;
}

Dims Dims::without(int axis) const {
  Dims result = range(0, axis);
  for (int rest = axis + 1; rest < rank_; ++rest) result.push_back(values_[rest]);
  return result;
}

Dims Dims::inserted(int axis, int64_t value) const {
  Dims result = range(0, axis);
  result.push_back(value);
  for (int rest = axis; rest < rank_; ++rest) result.push_back(values_[rest]);
  return result;
}

Dims Dims::range(int first, int last) const {
  Dims result;
  for (int axis = first; axis < last; ++axis) result.push_back(values_[axis]);
  return result;
}

std::string to_string(const Dims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

void check_shape(const char* op, const Shape& shape) {
  constexpr double kMaxElements = 0x1p48;
  double elements = 1;
  for (const int64_t size : shape) {
    require(size >= 0, "{}: shape {} has a negative size", op, shape);
    elements *= static_cast<double>(std::max<int64_t>(size, 1));
  }
  require(elements <= kMaxElements, "{}: shape {} has more than 2^48 elements", op, shape);
}

int resolve_axis(const char* op, int64_t axis, const Shape& shape) {
  require(axis >= -shape.rank() && axis < shape.rank(), "{}: axis {} is out of range for shape {}", op, axis,
          shape);
  return static_cast<int>(axis < 0 ? axis + shape.rank() : axis);
}

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.rank() < b.rank()) return broadcast_shapes(b, a);
  Shape result = a;
  for (int axis = -b.rank(); axis < 0; ++axis) {
    if (a[axis] == 1) {
      result[axis] = b[axis];
    } else if (b[axis] != 1 && b[axis] != a[axis]) {
      return std::nullopt;
    }
  }
  return result;
}

Strides row_major_strides(const Shape& shape) {
  Strides strides = Dims::filled(shape.rank(), 1);
  for (int axis = shape.rank() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Strides broadcast_strides(const Shape& source, const Shape& target) {
  const Strides own = row_major_strides(source);
  Strides strides = Dims::filled(target.rank(), 0);
  for (int axis = -source.rank(); axis < 0; ++axis) {
    if (source[axis] != 1) strides[axis] = own[axis];
  }
  return strides;
}

}  // namespace lehr
