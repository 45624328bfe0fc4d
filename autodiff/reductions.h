#pragma once

#include <lehr/ops/tensor.h>

namespace lehr {

// Whether reduced axes disappear or stay with size one.
enum class Keep : bool { nothing, dims };

// The axes to reduce over: {1, 2}, one number, or by default all.
class Over {
 public:
  Over() = default;
  Over(int axis) : axes_(Axes{axis}) {}
  Over(const Axes& axes) : axes_(axes) {}
  Over(std::initializer_list<int64_t> axes) : axes_(Axes(axes)) {}

  // For each axis of `shape`, 1 if it is reduced and 0 if not.
  Dims flags(const char* op, const Shape& shape) const;

 private:
  std::optional<Axes> axes_;
};

// Every axis but the first: reducing over these leaves one number per example.
Axes feature_axes(const Tensor& x);

Tensor sum(const Tensor& x, const Over& axes = {}, Keep keep = Keep::nothing);
Tensor mean(const Tensor& x, const Over& axes = {}, Keep keep = Keep::nothing);
// Divides by the count, not by one less.
Tensor variance(const Tensor& x, const Over& axes = {}, Keep keep = Keep::nothing);
Tensor squared_norm(const Tensor& x, const Over& axes = {}, Keep keep = Keep::nothing);
// The Euclidean norm, which overflows or underflows only if the result does. Its gradient at 0 is 0.
Tensor norm(const Tensor& x, const Over& axes = {}, Keep keep = Keep::nothing);
Tensor max(const Tensor& x, const Over& axes = {}, Keep keep = Keep::nothing);
Tensor min(const Tensor& x, const Over& axes = {}, Keep keep = Keep::nothing);
// The first largest element's row-major position within the reduced axes.
Tensor argmax(const Tensor& x, const Over& axes = {}, Keep keep = Keep::nothing);
Tensor logsumexp(const Tensor& x, const Over& axes = {}, Keep keep = Keep::nothing);

Tensor softmax(const Tensor& x, const Over& axes = -1);
Tensor log_softmax(const Tensor& x, const Over& axes = -1);
// Zero mean and unit variance over the axes.
Tensor normalize(const Tensor& x, const Over& axes = -1, double epsilon = 1e-5);

// Undoes a broadcast from `shape` by summing.
Tensor sum_to(const Tensor& x, const Shape& shape);

}  // namespace lehr
