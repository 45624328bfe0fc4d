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

Tensor sigmoid_slope(const Tensor& x) { return apply(Op::sigmoid_slope, x.spec(), {x}); }
Tensor silu_slope(const Tensor& x) { return apply(Op::silu_slope, x.spec(), {x}); }
Tensor silu_curvature(const Tensor& x) { return apply(Op::silu_curvature, x.spec(), {x}); }
Tensor elu_chain(const Tensor& g, const Tensor& x) { return apply(Op::elu_chain, x.spec(), {g, x}); }

Tensor silu_third_derivative(const Tensor& x) {
  const Tensor tilt = tanh(-0.5 * x);
  return chain(sigmoid_slope(x), 3 * tilt + x * (square(tilt) - 2 * sigmoid_slope(x)));
}

Tensor gelu_slope(const Tensor& x) {
  const Tensor z = x * (std::numbers::sqrt2 / 2);
  return 0.5 + 0.5 * erf(z) + std::numbers::inv_sqrtpi * chain(z, exp(-(z * z)));
}

// Operands that tie share the gradient equally.
Tensor if_chosen(const Tensor& g, const Tensor& chosen, const Tensor& tied) {
  return where(chosen, g, where(tied, 0.5 * g, 0));
}

Tensor share_of_max(const Tensor& g, const Tensor& x, const Tensor& largest) {
  const Tensor is_largest = cast(x == largest, x.dtype());
  return chain(is_largest, g / sum_to(is_largest, largest.shape()));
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

// Before any sum over the axes that the input was broadcast along.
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
    case Op::add: return g;
    case Op::cast: return cast(g, x.dtype());
    case Op::neg: return -g;
    case Op::abs: return chain(g, sign(x));
    case Op::exp: return chain(g, y);
    case Op::log: return chain(g, 1 / x);
    case Op::log1p: return chain(g, 1 / (1 + x));
    case Op::sqrt: return chain(g, 0.5 / y);
    case Op::sin: return chain(g, cos(x));
    case Op::cos: return -chain(g, sin(x));
    case Op::tanh: return chain(g, 4 * sigmoid_slope(2 * x));
    case Op::erf: return chain(g, 2 * std::numbers::inv_sqrtpi * exp(-(x * x)));
    case Op::sigmoid: return chain(g, sigmoid_slope(x));
    case Op::sigmoid_slope: return chain(g, y * tanh(-0.5 * x));
    case Op::softplus: return chain(g, sigmoid(x));
    case Op::silu: return chain(g, silu_slope(x));
    case Op::silu_slope: return chain(g, silu_curvature(x));
    case Op::silu_curvature: return chain(g, silu_third_derivative(x));
    case Op::gelu: return chain(g, gelu_slope(x));
    case Op::relu: return where(y <= 0, 0, g);
    case Op::elu: return elu_chain(g, x);
    case Op::elu_chain: return first ? elu_chain(g, b) : where(b > 0, 0, chain(g, y));
    case Op::sub: return first ? g : -g;
    case Op::mul:
    case Op::chain: return chain(g, other);
    case Op::div: return first ? chain(g, 1 / b) : -chain(g, y / b);
    case Op::pow: return chain(g, first ? chain(b, pow(a, b - 1)) : chain(y, log(a)));
    case Op::minimum: return if_chosen(g, x < other, a == b);
    case Op::maximum: return if_chosen(g, x > other, a == b);
    case Op::where: return which == 1 ? where(a, g, 0) : where(a, 0, g);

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
    case Op::custom: break;
  }
  return {};
}

Tensor summed_gradient(const Tape::Entry& entry, size_t which, const Tensor& g) {
  const Tensor gradient = gradient_of(entry, which, g);
  return gradient.defined() ? sum_to(gradient, entry.inputs[which].shape()) : gradient;
}

// Elementwise rules that take more than one op.
bool is_worth_fusing(Op op) {
  constexpr std::array kShort = {Op::broadcast, Op::cast, Op::neg, Op::sign, Op::floor, Op::exp,
                                 Op::elu,       Op::add,  Op::sub, Op::mul,  Op::chain};
  return has_formula(op) && std::ranges::count(kShort, op) == 0;
}

}  // namespace

Tensor input_gradient(const Tape::Entry& entry, size_t which, const Tensor& g) {
  const Op op = entry.primitive.op;
  if (!is_worth_fusing(op)) return summed_gradient(entry, which, g);
  Tensors operands = entry.inputs;
  operands.insert(operands.end(), {entry.output, g});
  if (Tape::any_would_record(operands)) return summed_gradient(entry, which, g);

  // No tape needs the rule's steps, so even in eager mode they run as one kernel.
  const auto rule = [op, which](std::span<const Tensor> x) {
    return summed_gradient({op, Tensors(x.begin(), x.end() - 2), x.end()[-2]}, which, x.back());
  };
  return evaluate_fused({op, Along{static_cast<int>(which)}}, entry.inputs[which].spec(), operands, rule);
}

}  // namespace lehr
