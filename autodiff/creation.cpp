#include <lehr/autodiff/creation.h>

#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/shaping.h>
#include <lehr/ops/evaluate.h>
#include <lehr/ops/scalar/convert.h>

#include <numeric>

namespace lehr {

Tensor full(const Shape& shape, double value, DType dtype, Device device) {
  return broadcast_to(evaluate({Op::constant, Number{value}}, {{}, dtype, device}, {}), shape);
}

Tensor scalar(double value, DType dtype) { return full({}, value, dtype); }
Tensor zeros(const Shape& shape, DType dtype) { return full(shape, 0, dtype); }
Tensor ones(const Shape& shape, DType dtype) { return full(shape, 1, dtype); }
Tensor zeros_like(const Tensor& x) { return full(x.shape(), 0, x.dtype(), x.device()); }
Tensor ones_like(const Tensor& x) { return full(x.shape(), 1, x.dtype(), x.device()); }

Tensor tensor(const std::vector<double>& values, DType dtype) {
  return tensor(values, {std::ssize(values)}, dtype);
}

Tensor tensor(const std::vector<double>& values, const Shape& shape, DType dtype) {
  return visit_dtype(dtype, [&]<class T>(T) {
    std::vector<T> converted(values.size());
    std::transform(values.begin(), values.end(), converted.begin(), convert<T, double>);
    return Tensor::from(converted, shape);
  });
}

Tensor arange(int64_t count, DType dtype) {
  check_shape("arange", {count});
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0);
  return tensor(values, dtype);
}

Tensor linspace(double first, double last, int64_t count, DType dtype) {
  check_shape("linspace", {count});
  const Tensor fraction = arange(count, DType::f64) / static_cast<double>(std::max<int64_t>(count - 1, 1));
  return cast(first * (1 - fraction) + last * fraction, dtype);
}

Tensor eye(int64_t size, DType dtype) {
  const Tensor positions = arange(size);
  return cast(reshape(positions, {size, 1}) == positions, dtype);
}

}  // namespace lehr
