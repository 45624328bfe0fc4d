#include <lehr/autodiff/elementwise.h>

#include <lehr/autodiff/creation.h>
#include <lehr/autodiff/tape.h>

#include <cmath>
#include <limits>

namespace lehr {
namespace {

// The dtypes that an op computes in; narrower operands are promoted.
enum class Domain : std::uint8_t { any, numbers, reals };

DType at_least(Domain domain, DType dtype) {
  if (is_float(dtype) || domain == Domain::any) return dtype;
  return domain == Domain::reals ? DType::f32 : DType::i64;
}

DType common_dtype(const char* op, const Operand& a, const Operand& b) {
  if (a.is_number() && b.is_number()) return DType::f32;
  if (a.is_number()) return common_dtype(op, b, a);
  const DType left = a.tensor().dtype();
  if (b.is_number()) {
    const bool whole = b.number() == std::floor(b.number()) && std::abs(b.number()) < 0x1p63;
    return at_least(whole ? Domain::numbers : Domain::reals, left);
  }
  const DType right = b.tensor().dtype();
  require(left == right || !is_float(left) || !is_float(right), "{}: cannot mix {} and {}: cast one of them",
          op, left, right);
  return std::min(left, right);
}

Tensor tensor_of(const Operand& operand, DType dtype, Device device) {
  return operand.is_number() ? full({}, operand.number(), dtype, device) : cast(operand.tensor(), dtype);
}

Shape common_shape(const char* op, const Shape& a, const Shape& b) {
  const std::optional<Shape> shape = broadcast_shapes(a, b);
  if (!shape) fail("{}: shapes {} and {} do not broadcast", op, a, b);
  return *shape;
}

Tensor binary(Op op, Domain domain, const Operand& a, const Operand& b) {
  const DType dtype = at_least(domain, common_dtype(name_of(op), a, b));
  const Device device = !a.is_number()   ? a.tensor().device()
                        : !b.is_number() ? b.tensor().device()
                                         : default_device();
  const std::array<Tensor, 2> inputs = {tensor_of(a, dtype, device), tensor_of(b, dtype, device)};
  const bool compares = op == Op::less || op == Op::less_equal || op == Op::equal;
  const Shape shape = common_shape(name_of(op), inputs[0].shape(), inputs[1].shape());
  return apply(op, {shape, compares ? DType::boolean : dtype, device}, std::span(inputs));
}

Tensor unary(Op op, Domain domain, const Tensor& x) {
  const DType dtype = at_least(domain, x.dtype());
  return dtype == x.dtype() ? apply(op, x.spec(), std::span(&x, 1)) : unary(op, domain, cast(x, dtype));
}

Tensor mask(const char* op, const Tensor& x) {
  require(x.dtype() == DType::boolean, "{}: expected a bool tensor, such as x > 0, but got {}", op,
          x.dtype());
  return x;
}

Tensor choice(Op op, const Tensor& condition, const Operand& if_true, const Operand& if_false) {
  const char* name = name_of(op);
  const DType dtype = common_dtype(name, if_true, if_false);
  const Device device = mask(name, condition).device();
  const Tensor a = tensor_of(if_true, dtype, device);
  const Tensor b = tensor_of(if_false, dtype, device);
  const Shape shape = common_shape(name, condition.shape(), common_shape(name, a.shape(), b.shape()));
  return apply(op, {shape, dtype, device}, {condition, a, b});
}

}  // namespace

Tensor operator+(const Operand& a, const Operand& b) { return binary(Op::add, Domain::numbers, a, b); }
Tensor operator-(const Operand& a, const Operand& b) { return binary(Op::sub, Domain::numbers, a, b); }
Tensor operator*(const Operand& a, const Operand& b) { return binary(Op::mul, Domain::numbers, a, b); }
Tensor operator/(const Operand& a, const Operand& b) { return binary(Op::div, Domain::reals, a, b); }
Tensor operator-(const Tensor& x) { return unary(Op::neg, Domain::numbers, x); }
Tensor minimum(const Operand& a, const Operand& b) { return binary(Op::minimum, Domain::any, a, b); }
Tensor maximum(const Operand& a, const Operand& b) { return binary(Op::maximum, Domain::any, a, b); }

Tensor pow(const Operand& base, const Operand& exponent) {
  if (!base.is_number() && exponent.is_number() && is_float(base.tensor().dtype())) {
    const Tensor& x = base.tensor();
    if (exponent.number() == 2) return x * x;
    if (exponent.number() == 3) return x * x * x;
    if (exponent.number() == 4) return square(square(x));
  }
  return binary(Op::pow, Domain::reals, base, exponent);
}

Tensor clamp(const Tensor& x, const Operand& low, const Operand& high) {
  if (low.is_number() && high.is_number()) {
    require(low.number() <= high.number(), "clamp: the lower bound {} is above the upper bound {}",
            low.number(), high.number());
  }
  return piecewise(x < low, low, piecewise(x > high, high, x));
}

Tensor operator<(const Operand& a, const Operand& b) { return binary(Op::less, Domain::any, a, b); }
Tensor operator<=(const Operand& a, const Operand& b) { return binary(Op::less_equal, Domain::any, a, b); }
Tensor operator>(const Operand& a, const Operand& b) { return b < a; }
Tensor operator>=(const Operand& a, const Operand& b) { return b <= a; }
Tensor operator==(const Operand& a, const Operand& b) { return binary(Op::equal, Domain::any, a, b); }
Tensor operator!=(const Operand& a, const Operand& b) { return !(a == b); }
Tensor operator&(const Tensor& a, const Tensor& b) { return minimum(mask("&", a), mask("&", b)); }
Tensor operator|(const Tensor& a, const Tensor& b) { return maximum(mask("|", a), mask("|", b)); }
Tensor operator!(const Tensor& x) { return mask("!", x) == full({}, 0, DType::boolean, x.device()); }
Tensor is_finite(const Tensor& x) { return abs(x) < std::numeric_limits<double>::infinity(); }

Tensor where(const Tensor& condition, const Operand& if_true, const Operand& if_false) {
  return choice(Op::where, condition, if_true, if_false);
}

Tensor piecewise(const Tensor& condition, const Operand& if_true, const Operand& if_false) {
  return choice(Op::piecewise, condition, if_true, if_false);
}

Tensor cast(const Tensor& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return dtype == DType::boolean ? x != 0 : apply(Op::cast, x.spec().with(dtype), {x});
}

Tensor abs(const Tensor& x) { return unary(Op::abs, Domain::numbers, x); }
Tensor sign(const Tensor& x) { return unary(Op::sign, Domain::numbers, x); }
Tensor floor(const Tensor& x) { return unary(Op::floor, Domain::numbers, x); }
Tensor square(const Tensor& x) { return x * x; }
Tensor sqrt(const Tensor& x) { return unary(Op::sqrt, Domain::reals, x); }
Tensor exp(const Tensor& x) { return unary(Op::exp, Domain::reals, x); }
Tensor log(const Tensor& x) { return unary(Op::log, Domain::reals, x); }
Tensor log1p(const Tensor& x) { return unary(Op::log1p, Domain::reals, x); }
Tensor sin(const Tensor& x) { return unary(Op::sin, Domain::reals, x); }
Tensor cos(const Tensor& x) { return unary(Op::cos, Domain::reals, x); }
Tensor tanh(const Tensor& x) { return unary(Op::tanh, Domain::reals, x); }
Tensor erf(const Tensor& x) { return unary(Op::erf, Domain::reals, x); }

Tensor sigmoid(const Tensor& x) { return unary(Op::sigmoid, Domain::reals, x); }
Tensor softplus(const Tensor& x) { return unary(Op::softplus, Domain::reals, x); }
Tensor elu(const Tensor& x) { return unary(Op::elu, Domain::reals, x); }
Tensor silu(const Tensor& x) { return unary(Op::silu, Domain::reals, x); }
Tensor gelu(const Tensor& x) { return unary(Op::gelu, Domain::reals, x); }
Tensor relu(const Tensor& x) { return unary(Op::relu, Domain::numbers, x); }
Tensor leaky_relu(const Tensor& x, double negative_slope) { return piecewise(x <= 0, negative_slope * x, x); }

}  // namespace lehr
