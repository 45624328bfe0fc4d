// Every derivative rule. Each is ordinary tensor algebra, and so can be differentiated again.

#include <lehr/autodiff/rules.h>

#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/reductions.h>
#include <lehr/autodiff/shaping.h>
#include <lehr/ops/evaluate.h>

#include <numbers>

// A primitive without a rule must not build.
#pragma GCC diagnostic error "-Wswitch"

namespace lehr {
namespace {

Tensor in_domain(const Tensor& x) { return apply(Op::in_domain, x.spec(), {x}); }
Tensor sigmoid_derivative(const Tensor& x) { return apply(Op::sigmoid_derivative, x.spec(), {x}); }
Tensor silu_derivative(const Tensor& x) { return apply(Op::silu_derivative, x.spec(), {x}); }
Tensor silu_second_derivative(const Tensor& x) { return apply(Op::silu_second_derivative, x.spec(), {x}); }
Tensor gelu_derivative(const Tensor& x) { return apply(Op::gelu_derivative, x.spec(), {x}); }
Tensor elu_gradient(const Tensor& g, const Tensor& x) { return apply(Op::elu_gradient, x.spec(), {g, x}); }

// Beyond this an exponential decay is 0 even in f64, so a polynomial beside it need not overflow.
Tensor bounded(const Tensor& x) { return clamp(x, -1000, 1000); }

Tensor silu_third_derivative(const Tensor& x) {
  const Tensor tilt = tanh(-0.5 * x);
  return sigmoid_derivative(x) * (3 * tilt + bounded(x) * (square(tilt) - 2 * sigmoid_derivative(x)));
}

Tensor gelu_second_derivative(const Tensor& x) {
  const Tensor squared = square(bounded(x));
  return std::numbers::inv_sqrtpi / std::numbers::sqrt2 * exp(-0.5 * squared) * (2 - squared);
}

// g·b·aᵇ⁻¹. A negative power underflows before g/a·y does, and a⁰ is constant even at 0.
Tensor base_gradient(const Tensor& g, const Tensor& a, const Tensor& b, const Tensor& y) {
  const Tensor lowered = b - 1 + ((a == 0) & (b == 0));
  return piecewise((b < 0) | !is_finite(a), b * (g / a * y), g * (b * pow(a, lowered)));
}

// g·aᵇ·log a. At a = 0 it and each of its derivatives is 0 or infinite, as for a slightly lower power.
Tensor exponent_gradient(const Tensor& g, const Tensor& a, const Tensor& b, const Tensor& y) {
  return g * piecewise(a == 0, -pow(a, b - 1e-3), y * log(a));
}

// Operands that tie share the gradient equally.
Tensor unless_beaten(const Tensor& g, const Tensor& beaten, const Tensor& tied) {
  return piecewise(beaten, 0, piecewise(tied, 0.5 * g, g));
}

Tensor share_of_max(const Tensor& g, const Tensor& x, const Tensor& largest) {
  const Tensor beaten = x < largest;
  return piecewise(beaten, 0, g * (1 / sum_to(cast(!beaten, x.dtype()), largest.shape())));
}

Tensor concat_part(const Tape::Entry& entry, size_t which, const Tensor& g) {
  const int axis = entry.primitive.get<Along>().axis;
  int64_t start = 0;
  for (size_t earlier = 0; earlier < which; ++earlier) start += entry.inputs[earlier].size(axis);
  return slice(g, axis, start, start + entry.inputs[which].size(axis));
}

Axes inverse(const Axes& order) {
  Axes result = order;
  for (int axis = 0; axis < order.rank(); ++axis) result[order[axis]] = axis;
  return result;
}

Tensor matmul_gradient(const Tape::Entry& entry, size_t which, const Tensor& g) {
  const auto [left, right] = entry.primitive.get<Transposed>();
  const auto product = [&](const Tensor& p, bool flip_p, const Tensor& q, bool flip_q) {
    return apply({Op::matmul, Transposed{flip_p, flip_q}}, entry.inputs[which].spec(), {p, q});
  };
  const Tensor& other = entry.inputs[1 - which];
  if (which == 0) return left ? product(other, right, g, true) : product(g, false, other, !right);
  return right ? product(g, true, other, left) : product(other, !left, g, false);
}

Tensor gradient_of(const Tape::Entry& entry, size_t which, const Tensor& g) {
  const Tensor& x = entry.inputs[which];
  const Tensor& y = entry.output;
  const Tensor& a = entry.inputs.front();
  const Tensor& b = entry.inputs.back();
  const bool first = which == 0;
  const Tensor& other = first ? b : a;
  // A linear primitive's gradient is its partner, with the same attributes.
  const auto partner = [&](Op op, std::initializer_list<Tensor> operands) {
    return apply({op, entry.primitive.attributes}, x.spec(), operands);
  };

  switch (entry.primitive.op) {
    case Op::broadcast:
    case Op::in_domain:
    case Op::add: return g;
    case Op::cast: return cast(g, x.dtype());
    case Op::neg: return -g;
    case Op::abs: return g * sign(x);
    case Op::exp: return g * y;
    case Op::log: return g / in_domain(x);
    case Op::log1p: return g / in_domain(1 + x);
    case Op::sqrt: return g / (2 * in_domain(y));
    case Op::sin: return g * cos(x);
    case Op::cos: return -g * sin(x);
    case Op::tanh: return g * (4 * sigmoid_derivative(2 * x));
    case Op::erf: return g * (2 * std::numbers::inv_sqrtpi * exp(-(x * x)));
    case Op::sigmoid: return g * sigmoid_derivative(x);
    case Op::sigmoid_derivative: return g * (y * tanh(-0.5 * x));
    case Op::softplus: return g * sigmoid(x);
    case Op::silu: return g * silu_derivative(x);
    case Op::silu_derivative: return g * silu_second_derivative(x);
    case Op::silu_second_derivative: return g * silu_third_derivative(x);
    case Op::gelu: return g * gelu_derivative(x);
    case Op::gelu_derivative: return g * gelu_second_derivative(x);
    case Op::relu: return piecewise(y <= 0, 0, g);
    case Op::elu: return elu_gradient(g, x);
    case Op::elu_gradient: return first ? elu_gradient(g, b) : piecewise(b > 0, 0, g * y);
    case Op::sub: return first ? g : -g;
    case Op::mul: return g * other;
    // Not g·(y/b), in which 1/b² underflows while g is large enough to make up for it.
    case Op::div: return first ? g / b : -(g / b * y);
    case Op::pow: return first ? base_gradient(g, a, b, y) : exponent_gradient(g, a, b, y);
    case Op::minimum: return unless_beaten(g, x > other, a == b);
    case Op::maximum: return unless_beaten(g, x < other, a == b);
    case Op::where: return which == 1 ? where(a, g, 0) : where(a, 0, g);
    case Op::piecewise: return which == 1 ? piecewise(a, g, 0) : piecewise(a, 0, g);

    case Op::sum: return broadcast_to(g, x.shape());
    case Op::max: return share_of_max(g, x, y);
    case Op::reshape: return partner(Op::reshape, {g});
    case Op::transpose: return transpose(g, inverse(entry.primitive.get<Axes>()));
    case Op::slice: return partner(Op::pad, {g});
    case Op::pad: return partner(Op::slice, {g});
    case Op::concat: return concat_part(entry, which, g);
    case Op::gather: return partner(Op::scatter_add, {g, b});
    case Op::scatter_add: return partner(Op::gather, {g, b});
    case Op::matmul: return matmul_gradient(entry, which, g);
    case Op::conv:
      return first ? partner(Op::conv_input_grad, {g, b}) : partner(Op::conv_weight_grad, {a, g});
    case Op::conv_input_grad:
      return first ? partner(Op::conv, {g, b}) : partner(Op::conv_weight_grad, {g, a});
    case Op::conv_weight_grad:
      return first ? partner(Op::conv_input_grad, {b, g}) : partner(Op::conv, {a, g});
    case Op::pool: return partner(Op::spread, {g});
    case Op::spread: return partner(Op::pool, {g});

    // These are flat, or have no real input or output.
    case Op::sign:
    case Op::floor:
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::argmax:
    case Op::constant:
    case Op::fold_key:
    case Op::uniform:
    case Op::normal:
    case Op::input:
    case Op::pack_weights:
    case Op::unfold:
    case Op::fold: break;
  }
  return {};
}

// Elementwise rules that take more than one op.
bool is_worth_fusing(Op op) {
  constexpr std::array kShort = {Op::broadcast, Op::cast, Op::neg, Op::sign, Op::floor,    Op::exp,
                                 Op::elu,       Op::add,  Op::sub, Op::mul,  Op::in_domain};
  return has_formula(op) && std::ranges::count(kShort, op) == 0;
}

}  // namespace

Tensor input_gradient(const Tape::Entry& entry, size_t which, const Tensor& g) {
  const Op op = entry.primitive.op;
  if (!is_worth_fusing(op)) return gradient_of(entry, which, g);
  Tensors operands = entry.inputs;
  operands.insert(operands.end(), {entry.output, g});
  if (Tape::any_would_record(operands)) return gradient_of(entry, which, g);

  // No tape needs the rule's steps, so even in eager mode they run as one kernel.
  const auto rule = [op, which](std::span<const Tensor> x) {
    return gradient_of({op, Tensors(x.begin(), x.end() - 2), x.end()[-2]}, which, x.back());
  };
  return evaluate_fused({op, Along{static_cast<int>(which)}}, g.spec(), operands, rule);
}

}  // namespace lehr
