#include <lehr/autodiff/reductions.h>

#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/shaping.h>
#include <lehr/autodiff/tape.h>

#include <limits>

namespace lehr {
namespace {

struct Reduction {
  Reduction(const char* op, const Shape& shape, const Over& axes, Keep keep)
      : name(op), source(shape), kept(shape) {
    const Dims reduced = axes.flags(op, shape);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (reduced[axis] != 0) {
        count *= shape[axis];
        kept[axis] = 1;
      }
      if (reduced[axis] == 0 || keep == Keep::dims) result.push_back(kept[axis]);
    }
  }

  // Keeps the reduced axes.
  Tensor largest(Op op, const Tensor& x) const {
    require(count > 0, "{}: shape {} has no elements along the reduced axes", name, source);
    return apply(op, {kept, op == Op::argmax ? DType::i64 : x.dtype(), x.device()}, {x});
  }

  // What to subtract so that exp cannot overflow. It cancels out, so no gradient goes through it.
  Tensor shift(const Tensor& x) const {
    if (count == 0) return stop_gradient(sum_to(x, kept));
    const Tensor top = largest(Op::max, stop_gradient(x));
    return where(is_finite(top), top, 0);
  }

  const char* name;
  Shape source;
  Shape kept;
  Shape result;
  int64_t count = 1;
};

// At 0 the direction is 0 but has no derivative, as sqrt(length) has none there.
Tensors norm_gradient(const Tensors& inputs, const Tensor& length, const Tensor& g) {
  return {g * (inputs[0] / piecewise(length == 0, 1 + sqrt(length), length))};
}

}  // namespace

Dims Over::flags(const char* op, const Shape& shape) const {
  Dims reduced = Dims::filled(shape.rank(), axes_ ? 0 : 1);
  for (const int64_t axis : axes_.value_or(Axes())) {
    require(reduced[resolve_axis(op, axis, shape)]++ == 0, "{}: axis {} is listed twice", op, axis);
  }
  return reduced;
}

Axes feature_axes(const Tensor& x) {
  Axes axes;
  for (int axis = 1; axis < x.rank(); ++axis) axes.push_back(axis);
  return axes;
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  Shape kept = shape;
  while (kept.rank() < x.rank()) kept = kept.inserted(0, 1);
  bool fits = kept.rank() == x.rank();
  for (int axis = 0; fits && axis < x.rank(); ++axis) fits = kept[axis] == 1 || kept[axis] == x.size(axis);
  require(fits, "sum_to: shape {} is not a broadcast of {}", x.shape(), shape);
  return reshape(kept == x.shape() ? x : apply(Op::sum, x.spec().with(kept), {x}), shape);
}

Tensor sum(const Tensor& x, const Over& axes, Keep keep) {
  const Reduction reduction("sum", x.shape(), axes, keep);
  return reshape(sum_to(x.dtype() == DType::boolean ? cast(x, DType::i64) : x, reduction.kept),
                 reduction.result);
}

Tensor mean(const Tensor& x, const Over& axes, Keep keep) {
  const Reduction reduction("mean", x.shape(), axes, keep);
  return sum(x, axes, keep) / static_cast<double>(reduction.count);
}

Tensor variance(const Tensor& x, const Over& axes, Keep keep) {
  const Reduction reduction("variance", x.shape(), axes, keep);
  return squared_norm(x - mean(x, axes, Keep::dims), axes, keep) / static_cast<double>(reduction.count);
}

Tensor squared_norm(const Tensor& x, const Over& axes, Keep keep) {
  const Reduction reduction("squared_norm", x.shape(), axes, keep);
  return reshape(sum_to(square(x), reduction.kept), reduction.result);
}

Tensor norm(const Tensor& x, const Over& axes, Keep keep) {
  const Reduction reduction("norm", x.shape(), axes, keep);
  if (!is_float(x.dtype())) return norm(cast(x, DType::f32), axes, keep);
  const Tensor values = stop_gradient(x);
  const Tensor top = reduction.shift(abs(values));
  // Scaling rounds, so it is kept for values whose squares could leave the range.
  const Tensor scale = where((top > 1e12) | ((0 < top) & (top < 1e-12)), top, 1);
  const Tensor length = scale * sqrt(sum_to(square(values / scale), reduction.kept));
  static const auto kRule = std::make_shared<const CustomRule>(norm_gradient);
  Tape::record(Op::sum, std::span(&x, 1), length, kRule);
  return reshape(length, reduction.result);
}

Tensor max(const Tensor& x, const Over& axes, Keep keep) {
  const Reduction reduction("max", x.shape(), axes, keep);
  return reshape(reduction.largest(Op::max, x), reduction.result);
}

Tensor min(const Tensor& x, const Over& axes, Keep keep) {
  const Reduction reduction("min", x.shape(), axes, keep);
  return cast(-reshape(reduction.largest(Op::max, -x), reduction.result), x.dtype());
}

Tensor argmax(const Tensor& x, const Over& axes, Keep keep) {
  const Reduction reduction("argmax", x.shape(), axes, keep);
  return reshape(reduction.largest(Op::argmax, x), reduction.result);
}

Tensor logsumexp(const Tensor& x, const Over& axes, Keep keep) {
  const Reduction reduction("logsumexp", x.shape(), axes, keep);
  const Tensor shift = reduction.shift(x);
  const Tensor total = sum_to(exp(x - shift), reduction.kept);
  // Entries of −∞ have a gradient of 0, even when there are no others.
  const Tensor is_empty = total == 0;
  return reshape(log(total + is_empty) + where(is_empty, -std::numeric_limits<double>::infinity(), shift),
                 reduction.result);
}

Tensor softmax(const Tensor& x, const Over& axes) {
  const Reduction reduction("softmax", x.shape(), axes, Keep::dims);
  const Tensor weights = exp(x - reduction.shift(x));
  return weights * (1 / sum_to(weights, reduction.kept));
}

Tensor log_softmax(const Tensor& x, const Over& axes) {
  const Reduction reduction("log_softmax", x.shape(), axes, Keep::dims);
  const Tensor shifted = x - reduction.shift(x);
  return shifted - log(sum_to(exp(shifted), reduction.kept));
}

Tensor normalize(const Tensor& x, const Over& axes, double epsilon) {
  const Reduction reduction("normalize", x.shape(), axes, Keep::dims);
  const auto average = [&](const Tensor& t) {
    return sum_to(t, reduction.kept) / static_cast<double>(reduction.count);
  };
  const Tensor centred = x - average(x);
  return centred * (1 / sqrt(average(square(centred)) + epsilon));
}

}  // namespace lehr
