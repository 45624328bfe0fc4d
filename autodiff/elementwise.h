#pragma once

#include <lehr/ops/variable.h>

namespace lehr {

// A tensor, a variable, or a plain number, which takes the dtype and device of the tensor beside it.
class Operand {
 public:
  Operand(Tensor tensor) : tensor_(std::move(tensor)), is_number_(false) {}
  Operand(const Variable& variable) : Operand(variable.value()) {}
  Operand(double number) : number_(number) {}

  bool is_number() const { return is_number_; }
  double number() const { return number_; }
  const Tensor& tensor() const { return tensor_; }

 private:
  Tensor tensor_;
  double number_ = 0;
  bool is_number_ = true;
};

// Operands broadcast as in NumPy. bool and i64 are promoted to the float type they meet, but f32 and f64
// never mix: cast one of them.
Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator/(const Operand& a, const Operand& b);
Tensor operator-(const Tensor& x);
Tensor pow(const Operand& base, const Operand& exponent);
Tensor minimum(const Operand& a, const Operand& b);
Tensor maximum(const Operand& a, const Operand& b);
Tensor clamp(const Tensor& x, const Operand& low, const Operand& high);

Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor operator==(const Operand& a, const Operand& b);
Tensor operator!=(const Operand& a, const Operand& b);
Tensor operator&(const Tensor& a, const Tensor& b);
Tensor operator|(const Tensor& a, const Tensor& b);
Tensor operator!(const Tensor& x);
Tensor is_finite(const Tensor& x);

// The unselected branch adds nothing to a derivative of any order, even if it is infinite or NaN.
Tensor where(const Tensor& condition, const Operand& if_true, const Operand& if_false);
// A `where` between the pieces of a function such as clamp, which are finite if its argument is. Its mask is
// carried only as far as Risk::poles, so it costs a network nothing.
Tensor piecewise(const Tensor& condition, const Operand& if_true, const Operand& if_false);

Tensor cast(const Tensor& x, DType dtype);

Tensor abs(const Tensor& x);
Tensor sign(const Tensor& x);
Tensor floor(const Tensor& x);
Tensor square(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log1p(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor erf(const Tensor& x);

Tensor sigmoid(const Tensor& x);
Tensor softplus(const Tensor& x);
Tensor elu(const Tensor& x);
Tensor silu(const Tensor& x);
Tensor gelu(const Tensor& x);
Tensor relu(const Tensor& x);
Tensor leaky_relu(const Tensor& x, double negative_slope = 0.01);

}  // namespace lehr
