#pragma once

#include <lehr/autodiff/transforms.h>

namespace lehr {

struct CheckResult {
  double error = 0;     // the largest relative error met
  std::string failure;  // empty if the check passed

  explicit operator bool() const { return failure.empty(); }
  // Keeps the larger error and the first failure.
  void merge(const CheckResult& other);
};

std::string format_as(const CheckResult& result);

// Compares derivatives of orders 1 to `order` with central differences along random directions. Real inputs
// are cast to f64, and `f` must compute in it; other inputs are held fixed. Keep inputs away from kinks.
CheckResult gradcheck(const MultiFunction& f, const Tensors& inputs, int order = 1, double tolerance = 1e-6);
CheckResult gradcheck(const Function& f, const Tensor& x, int order = 1, double tolerance = 1e-6);

// The largest difference over the largest finite expected size. Infinite if the shapes differ, or where the
// infinities and NaNs are.
double relative_error(const Tensor& actual, const Tensor& expected);

}  // namespace lehr
