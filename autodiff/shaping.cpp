#include <lehr/autodiff/shaping.h>

#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/tape.h>

namespace lehr {
namespace {

// The shape of what `indices` pick out of `table`.
Shape picked_shape(const char* op, const Shape& table, const Tensor& indices, int axis) {
  require(indices.dtype() == DType::i64, "{}: indices must be i64, not {}", op, indices.dtype());
  bool fits = indices.rank() == table.rank();
  for (int other = 0; fits && other < table.rank(); ++other) {
    fits = other == axis || indices.size(other) == 1 || indices.size(other) == table[other];
  }
  require(fits, "{}: indices of shape {} do not fit shape {} along axis {}", op, indices.shape(), table,
          axis);
  return table.with(axis, indices.size(axis));
}

}  // namespace

Tensor stop_gradient(const Tensor& x) { return x.alias(); }

Tensor reshape(const Tensor& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  Shape resolved = shape;
  const int unknown = static_cast<int>(std::ranges::find(shape, -1) - shape.begin());
  if (unknown < shape.rank()) resolved[unknown] = 1;
  check_shape("reshape", resolved);
  if (unknown < shape.rank() && resolved.product() > 0) resolved[unknown] = x.size() / resolved.product();
  require(resolved.product() == x.size(), "reshape: shape {} has {} elements, which do not fill shape {}",
          x.shape(), x.size(), shape);
  return apply(Op::reshape, x.spec().with(resolved), std::span(&x, 1));
}

Tensor flatten(const Tensor& x) {
  require(x.rank() > 0, "flatten: a scalar has no batch axis");
  return reshape(x, {x.size(0), x.shape().without(0).product()});
}

Tensor unsqueeze(const Tensor& x, int axis) {
  return reshape(x, x.shape().inserted(resolve_axis("unsqueeze", axis, x.shape().inserted(0, 1)), 1));
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  check_shape("broadcast_to", shape);
  require(broadcast_shapes(x.shape(), shape) == shape, "broadcast_to: shape {} does not broadcast to {}",
          x.shape(), shape);
  return apply(Op::broadcast, x.spec().with(shape), {x});
}

Tensor transpose(const Tensor& x, const Axes& order) {
  Axes resolved;
  Shape shape;
  for (const int64_t axis : order) {
    resolved.push_back(resolve_axis("transpose", axis, x.shape()));
    shape.push_back(x.shape()[axis]);
  }
  const auto is_listed_once = [&](int64_t axis) { return std::ranges::count(resolved, axis) == 1; };
  require(order.rank() == x.rank() && std::ranges::all_of(resolved, is_listed_once),
          "transpose: {} is not an order of the axes of shape {}", order, x.shape());
  return std::ranges::is_sorted(resolved) ? x : apply({Op::transpose, resolved}, x.spec().with(shape), {x});
}

Tensor transpose(const Tensor& x) {
  require(x.rank() >= 2, "transpose: shape {} has no two axes to swap", x.shape());
  Axes order;
  for (int axis = 0; axis < x.rank(); ++axis) order.push_back(axis);
  std::swap(order[-1], order[-2]);
  return transpose(x, order);
}

Tensor slice(const Tensor& x, int axis, int64_t start, int64_t stop, int64_t step) {
  axis = resolve_axis("slice", axis, x.shape());
  const int64_t size = x.size(axis);
  const int64_t begin = start < 0 ? start + size : start;
  const int64_t end = stop < 0 ? stop + size : stop;
  require(step > 0, "slice: the step must be positive, not {}", step);
  require(0 <= begin && begin <= end && end <= size,
          "slice: {} to {} is out of range for axis {} of shape {}", start, stop, axis, x.shape());
  step = std::min(step, std::max<int64_t>(size, 1));
  if (end - begin == size && step == 1) return x;
  const Region region{Dims::filled(x.rank(), 0).with(axis, begin),
                      Dims::filled(x.rank(), 1).with(axis, step)};
  return apply({Op::slice, region}, x.spec().with(x.shape().with(axis, ceil_div(end - begin, step))), {x});
}

Tensor pad(const Tensor& x, const Dims& before, const Dims& after) {
  require(before.rank() == x.rank() && after.rank() == x.rank(),
          "pad: shape {} needs {} counts on each side, not {} and {}", x.shape(), x.rank(), before, after);
  Shape shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) {
    check_shape("pad", {before[axis], after[axis]});
    shape[axis] += before[axis] + after[axis];
  }
  check_shape("pad", shape);
  return shape == x.shape()
             ? x
             : apply({Op::pad, Region{before, Dims::filled(x.rank(), 1)}}, x.spec().with(shape), {x});
}

Tensor concat(const Tensors& parts, int axis) {
  require(!parts.empty(), "concat: there is nothing to join");
  const Tensor& first = parts.front();
  axis = resolve_axis("concat", axis, first.shape());
  Shape shape = first.shape().with(axis, 0);
  for (const Tensor& part : parts) {
    require(part.dtype() == first.dtype(), "concat: cannot mix {} and {}: cast one of them", first.dtype(),
            part.dtype());
    require(part.rank() == first.rank() && part.shape().without(axis) == shape.without(axis),
            "concat: shapes {} and {} differ outside axis {}", first.shape(), part.shape(), axis);
    shape[axis] += part.size(axis);
  }
  return parts.size() == 1 ? first
                           : apply({Op::concat, Along{axis}}, first.spec().with(shape), std::span(parts));
}

Tensor stack(const Tensors& parts, int axis) {
  Tensors raised;
  for (const Tensor& part : parts) {
    require(part.shape() == parts[0].shape(), "stack: shapes {} and {} differ", parts[0].shape(),
            part.shape());
    raised.push_back(unsqueeze(part, axis));
  }
  return concat(raised, axis);
}

Tensor gather(const Tensor& x, const Tensor& indices, int axis) {
  axis = resolve_axis("gather", axis, x.shape());
  return apply({Op::gather, Along{axis}}, x.spec().with(picked_shape("gather", x.shape(), indices, axis)),
               {x, indices});
}

Tensor take(const Tensor& x, const Tensor& indices, int axis) {
  axis = resolve_axis("take", axis, x.shape());
  require(indices.rank() == 1, "take: the indices must be a vector, not of shape {}", indices.shape());
  return gather(x, reshape(indices, Dims::filled(x.rank(), 1).with(axis, indices.size())), axis);
}

Tensor scatter_add(const Tensor& x, const Tensor& indices, const Tensor& updates, int axis) {
  axis = resolve_axis("scatter_add", axis, x.shape());
  const Spec expected = x.spec().with(picked_shape("scatter_add", x.shape(), indices, axis));
  require(updates.spec() == expected, "scatter_add: the updates are {} but the indices call for {}",
          updates.spec(), expected);
  return x + apply({Op::scatter_add, Along{axis}}, x.spec(), {updates, indices});
}

}  // namespace lehr
