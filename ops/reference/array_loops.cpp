#include <lehr/ops/compile/views.h>
#include <lehr/ops/error.h>
#include <lehr/ops/reference/loops.h>
#include <lehr/ops/scalar/convert.h>

namespace lehr::reference {
namespace {

template <class T>
using Total = std::conditional_t<std::floating_point<T>, double, long double>;

template <class T>
void reduce_as(const Call& call) {
  const Shape& source = call.input_shape(0);
  const Strides strides = row_major_strides(source);
  Shape reduced = source;
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (call.shape()[axis] == source[axis]) reduced[axis] = 1;
  }
  const int64_t count = reduced.product();
  for (int64_t i = 0; i < call.shape().product(); ++i) {
    const T* first = call.input<T>(0) + offset_of(i, call.shape(), strides);
    const auto element = [&](int64_t k) { return first[offset_of(k, reduced, strides)]; };
    if (call.node().op() == Op::sum) {
      Total<T> total = 0;
      for (int64_t k = 0; k < count; ++k) total += element(k);
      call.output<T>()[i] = convert<T>(total);
      continue;
    }
    // The first NaN, or else the first largest.
    int64_t best = 0;
    T largest = element(0);
    for (int64_t k = 1; k < count && largest == largest; ++k) {
      if (!(element(k) <= largest)) largest = element(best = k);
    }
    if (call.node().op() == Op::max) {
      call.output<T>()[i] = largest;
    } else {
      call.output<int64_t>()[i] = best;
    }
  }
}

template <class T>
void rearrange_as(const Call& call) {
  std::fill_n(call.output<T>(), call.shape().product(), T{});
  for (const auto& [input, shape, from, to] : moves_of(call.group)) {
    for (int64_t i = 0; i < shape.product(); ++i) {
      call.output<T>()[to.first + offset_of(i, shape, to.strides)] =
          call.input<T>(input)[from.first + offset_of(i, shape, from.strides)];
    }
  }
}

template <class T>
void index_as(const Call& call) {
  const bool gathers = call.node().op() == Op::gather;
  const int axis = call.node().primitive.get<Along>().axis;
  const Shape& table = gathers ? call.input_shape(0) : call.shape();
  const Shape& picked = gathers ? call.shape() : call.input_shape(0);
  const Strides table_strides = row_major_strides(table);
  const Strides other_axes = table_strides.with(axis, 0);
  const Strides index_strides = broadcast_strides(call.input_shape(1), picked);
  T* out = call.output<T>();
  if (!gathers) std::fill_n(out, table.product(), T{});
  const int64_t elements = picked.product();
  for (int64_t i = 0; i < elements; ++i) {
    const int64_t index = call.input<int64_t>(1)[offset_of(i, picked, index_strides)];
    require(index >= 0 && index < table[axis], "{}: index {} is out of range for axis {} of size {}",
            name_of(call.node().op()), index, axis, table[axis]);
    const int64_t entry = offset_of(i, picked, other_axes) + index * table_strides[axis];
    if (gathers) {
      out[i] = call.input<T>(0)[entry];
    } else {
      out[entry] = convert<T>(static_cast<Total<T>>(out[entry]) + call.input<T>(0)[i]);
    }
  }
}

}  // namespace

void reduce(const Call& call) {
  visit_dtype(call.group.input_spec(0).dtype, [&]<class T>(T) { reduce_as<T>(call); });
}

void rearrange(const Call& call) {
  visit_dtype(call.node().spec.dtype, [&]<class T>(T) { rearrange_as<T>(call); });
}

void index(const Call& call) {
  visit_dtype(call.node().spec.dtype, [&]<class T>(T) { index_as<T>(call); });
}

}  // namespace lehr::reference
