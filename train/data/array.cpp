#include <lehr/train/data/array.h>

#include <bit>
#include <cstring>

namespace lehr {
namespace {

template <class Visit, class... Stored>
bool visit_by_size(int bytes, const Visit& visit, Stored... zeros) {
  return ((bytes == sizeof(Stored) && (visit(zeros), true)) || ...);
}

// Calls `visit` with a zero of the C++ type that stores `type`. False if there is none.
template <class Visit>
bool visit_type(NumberType type, const Visit& visit) {
  switch (type.kind) {
    case 'b':
    case 'u': return visit_by_size(type.bytes, visit, uint8_t{}, uint16_t{}, uint32_t{}, uint64_t{});
    case 'i': return visit_by_size(type.bytes, visit, int8_t{}, int16_t{}, int32_t{}, int64_t{});
    case 'f': return visit_by_size(type.bytes, visit, _Float16{}, float{}, double{}, 0.0L);
    default: return false;
  }
}

template <class Stored>
Stored load(const char* from, bool swap) {
  std::array<char, sizeof(Stored)> bytes{};
  std::memcpy(bytes.data(), from, sizeof(Stored));
  if (swap) std::ranges::reverse(bytes);
  return std::bit_cast<Stored>(bytes);
}

}  // namespace

RawArray::RawArray(const Shape& shape, NumberType type, Bytes bytes)
    : shape_(shape), strides_(row_major_strides(shape)), type_(type), bytes_(std::move(bytes)) {
  if (type.bytes == 1) type_.big_endian = false;
}

RawArray RawArray::operator[](int64_t index) const {
  RawArray result = sliced(0, index, 1);
  result.shape_ = shape_.without(0);
  result.strides_ = strides_.without(0);
  return result;
}

RawArray RawArray::sliced(int axis, int64_t first, int64_t count) const {
  RawArray result = *this;
  result.origin_ += first * strides_[axis];
  result.shape_[axis] = count;
  return result;
}

RawArray RawArray::reversed(int axis) const {
  RawArray result = sliced(axis, shape_[axis] - 1, shape_[axis]);
  result.strides_[axis] *= -1;
  return result;
}

RawArray RawArray::transposed(const Axes& order) const {
  RawArray result = *this;
  for (int axis = 0; axis < order.rank(); ++axis) {
    result.shape_[axis] = shape_[order[axis]];
    result.strides_[axis] = strides_[order[axis]];
  }
  return result;
}

RawArray RawArray::split(int axis, int64_t count) const {
  RawArray result = *this;
  const int64_t rest = shape_[axis] / count;
  result.shape_ = shape_.with(axis, rest).inserted(axis, count);
  result.strides_ = strides_.inserted(axis, rest * strides_[axis]);
  return result;
}

RawArray RawArray::with_new_axis(int axis) const {
  RawArray result = *this;
  result.shape_ = shape_.inserted(axis, 1);
  result.strides_ = strides_.inserted(axis, 0);
  return result;
}

// Calls `visit(first, count, bytes_apart)` on the longest evenly spaced runs that make up the array.
template <class Visit>
void RawArray::for_each_run(const Visit& visit) const {
  if (shape_.product() == 0) return;
  int outer_rank = shape_.rank();
  int64_t count = 1;
  int64_t stride = 1;
  for (; outer_rank > 0; --outer_rank) {
    const int axis = outer_rank - 1;
    if (count == 1) stride = strides_[axis];
    if (shape_[axis] != 1 && strides_[axis] != count * stride) break;
    count *= shape_[axis];
  }
  const Shape outer = shape_.range(0, outer_rank);
  for (int64_t run = 0, runs = outer.product(); run < runs; ++run) {
    visit(storage().data() + (origin_ + offset_of(run, outer, strides_)) * type_.bytes, count,
          stride * type_.bytes);
  }
}

template <class T>
void RawArray::read(std::span<T> values) const {
  require(std::ssize(values) == shape_.product(), "{} values do not fill shape {}", values.size(), shape_);
  const bool swap = type_.big_endian != (std::endian::native == std::endian::big);
  T* next = values.data();
  visit_type(type_, [&]<class Stored>(Stored) {
    for_each_run([&](const char* first, int64_t count, int64_t apart) {
      for (int64_t i = 0; i < count; ++i) next[i] = static_cast<T>(load<Stored>(first + i * apart, swap));
      next += count;
    });
  });
}

template void RawArray::read(std::span<float>) const;
template void RawArray::read(std::span<double>) const;

std::vector<double> RawArray::values() const {
  std::vector<double> result(shape_.product());
  read(std::span(result));
  return result;
}

void RawArray::append_bytes_to(std::string& bytes) const {
  for_each_run([&](const char* first, int64_t count, int64_t apart) {
    if (apart == type_.bytes) {
      bytes.append(first, count * apart);
    } else {
      for (int64_t i = 0; i < count; ++i) bytes.append(first + i * apart, type_.bytes);
    }
  });
}

RawArray read_elements(FileReader& reader, const Shape& shape, NumberType type) {
  require(visit_type(type, [](auto) {}),
          "it holds values of type {:?}, but lehr reads only booleans, integers and reals",
          fmt::format("{}{}", type.kind, type.bytes));
  check_shape("the header is damaged", shape);
  return {shape, type, reader.read_last(shape.product() * type.bytes, "data")};
}

}  // namespace lehr
