#pragma once

#include <lehr/ops/tensor.h>

namespace lehr {

Tensor full(const Shape& shape, double value, DType dtype = DType::f32, Device device = default_device());
Tensor scalar(double value, DType dtype = DType::f32);
Tensor zeros(const Shape& shape, DType dtype = DType::f32);
Tensor ones(const Shape& shape, DType dtype = DType::f32);
Tensor zeros_like(const Tensor& x);
Tensor ones_like(const Tensor& x);

// A vector of the values, or those values in row-major order in a shape.
Tensor tensor(const std::vector<double>& values, DType dtype = DType::f32);
Tensor tensor(const std::vector<double>& values, const Shape& shape, DType dtype = DType::f32);

// 0, 1, …, count − 1.
Tensor arange(int64_t count, DType dtype = DType::i64);
// Evenly spaced, with both ends.
Tensor linspace(double first, double last, int64_t count, DType dtype = DType::f32);
Tensor eye(int64_t size, DType dtype = DType::f32);

}  // namespace lehr
