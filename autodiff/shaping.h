#pragma once

#include <lehr/ops/tensor.h>

namespace lehr {

// The same values, as a constant.
Tensor stop_gradient(const Tensor& x);

// One size may be −1, and is then inferred.
Tensor reshape(const Tensor& x, const Shape& shape);
// [N, …] to [N, features].
Tensor flatten(const Tensor& x);
Tensor unsqueeze(const Tensor& x, int axis);
Tensor broadcast_to(const Tensor& x, const Shape& shape);

// Axis i of the result is axis order[i] of x.
Tensor transpose(const Tensor& x, const Axes& order);
// Swaps the last two axes.
Tensor transpose(const Tensor& x);

// Positions start, start + step, … before stop. Negative bounds count from the end.
Tensor slice(const Tensor& x, int axis, int64_t start, int64_t stop, int64_t step = 1);
// Zeros before and after, with one count for each axis.
Tensor pad(const Tensor& x, const Dims& before, const Dims& after);
Tensor concat(const Tensors& parts, int axis);
Tensor stack(const Tensors& parts, int axis);

// result[i, j] = x[i, indices[i, j]] for axis 1, and likewise for others. Along the other axes, the indices
// have x's size or size one.
Tensor gather(const Tensor& x, const Tensor& indices, int axis);
// Whole slices of x, chosen by a vector of indices.
Tensor take(const Tensor& x, const Tensor& indices, int axis = 0);
// The transpose of gather: x, plus each update at its index.
Tensor scatter_add(const Tensor& x, const Tensor& indices, const Tensor& updates, int axis);

}  // namespace lehr
