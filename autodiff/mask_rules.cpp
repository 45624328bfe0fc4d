// Where masks start, and how they pass through each kind of op. An elementwise op needs no entry here.

#include <lehr/autodiff/mask_rules.h>

#include <lehr/autodiff/creation.h>
#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/reductions.h>
#include <lehr/autodiff/rules.h>
#include <lehr/autodiff/shaping.h>

namespace lehr {
namespace {

bool is_product(Op op) { return op == Op::matmul || is_convolution(op); }
bool is_opaque(Op op) { return op == Op::input; }

Risk risk_of_rule(const Tape::Entry& entry) {
  const Op op = entry.primitive.op;
  if (is_product(op) || is_opaque(op)) return Risk::operands;
  if (entry.custom_rule) return Risk::poles;
  switch (op) {
    case Op::exp:
    case Op::log:
    case Op::log1p:
    case Op::sqrt:
    case Op::pow: return Risk::poles;
    // One divisor for many elements is a change of scale: if it is 0, no element is finite.
    case Op::div:
      return entry.inputs[1].size() == 1 && entry.output.size() > 1 ? Risk::operands : Risk::poles;
    case Op::broadcast:
    case Op::cast:
    case Op::neg:
    case Op::in_domain:
    case Op::add:
    case Op::sub:
    case Op::relu:
    case Op::minimum:
    case Op::maximum:
    case Op::where:
    case Op::piecewise: return Risk::none;
    default: return has_formula(op) ? Risk::operands : Risk::none;
  }
}

// An op that only moves and adds elements does the same to a count of the selected ones.
Mask moved(const Tape::Entry& entry, size_t which, const Mask& mask) {
  const Tensor& y = entry.output;
  const Tensor count =
      mask.is_full() ? ones_like(y) : broadcast_to(cast(mask.selected(), y.dtype()), y.shape());
  return {input_gradient(entry, which, count) > 0, mask.least_risk()};
}

// A product's operand is selected by whole rows or columns of a matrix, and by whole examples of a batch.
Mask operand_mask(const Tape::Entry& entry, size_t which, const Mask& mask) {
  const Op op = entry.primitive.op;
  const Shape& shape = entry.output.shape();
  if (op != Op::matmul) {
    const bool has_examples = which == 0 && op != Op::conv_weight_grad;
    return mask.reduced_to(has_examples ? Shape{shape[0], 1, 1, 1} : Shape());
  }
  Mask lines = mask.reduced_to(shape.with(which == 0 ? -1 : -2, 1));
  const auto [left, right] = entry.primitive.get<Transposed>();
  if (!(which == 0 ? left : right)) return lines;
  Tensor selected = lines.selected();
  while (selected.rank() < 2) selected = unsqueeze(selected, 0);
  return {transpose(selected), lines.least_risk()};
}

// The zeros of g would meet the other operand's unselected lines inside the sum, so those are cleared first.
Cotangent product_cotangent(Tape::Entry entry, size_t which, const Cotangent& g) {
  const Mask own = operand_mask(entry, which, g.mask);
  const Mask others = operand_mask(entry, 1 - which, g.mask);
  Tensor& other = entry.inputs[1 - which];
  if (others.selected().size() != 1) other = others.applied_to(other);
  return {own.applied_to(input_gradient(entry, which, g.value)), own};
}

// A kink or a tie stays selected: the output depends on it from one side.
Mask input_mask(const Tape::Entry& entry, size_t which, const Mask& mask, Risk risk) {
  if (risk == Risk::none) return {};
  const Op op = entry.primitive.op;
  const Tensor& x = entry.inputs[which];
  if (op == Op::where) return mask.narrowed(entry.inputs[0], which == 1, Risk::operands);
  if (risk == Risk::poles) {
    switch (op) {
      case Op::piecewise: return mask.narrowed(entry.inputs[0], which == 1, risk);
      case Op::minimum: return mask.narrowed(x > entry.output, false, risk);
      case Op::relu:
      case Op::maximum:
      case Op::max: return mask.narrowed(x < entry.output, false, risk);
      case Op::slice:
      case Op::gather: return moved(entry, which, mask);
      default: break;
    }
  }
  if (!mask.matters_at(risk)) return {};
  return has_formula(op) || op == Op::sum || op == Op::max ? mask : moved(entry, which, mask);
}

Cotangent masked(const Tape::Entry& entry, size_t which, const Mask& mask, const Tensor& gradient,
                 Risk risk) {
  if (!gradient.defined()) return {};
  const Shape& shape = entry.inputs[which].shape();
  return {sum_to(risk_of_rule(entry) == Risk::none ? gradient : mask.applied_to(gradient), shape),
          input_mask(entry, which, mask, risk).reduced_to(shape)};
}

// A rule is linear in g, so transposing it twice gives it back as primitives, which know how to carry a mask.
Cotangent transposed_twice(const Tape::Entry& entry, size_t which, const Cotangent& g) {
  Tape rule;
  const Tensor u = stop_gradient(g.value);
  rule.watch(u);
  const Tensor gradient = (*entry.custom_rule)(entry.inputs, entry.output, u)[which];
  rule.stop();
  // A rule that is its own transpose would never end.
  if (rule.has_custom_rules()) return {};

  Tape transposed;
  const Tensor tangent = zeros_like(gradient);
  transposed.watch(tangent);
  const Tensor pushed = rule.pull_back(gradient, {u}, tangent)[0];
  transposed.stop();
  return pushed.defined() ? transposed.pull_back(pushed, {tangent}, g, Risk::operands)[0] : Cotangent();
}

}  // namespace

Risk risk_after(const Tape::Entry& entry, Risk of_input) {
  const Op op = entry.primitive.op;
  return is_product(op) || is_opaque(op) ? Risk::operands : std::max(of_input, risk_of_rule(entry));
}

Cotangent input_cotangent(const Tape::Entry& entry, size_t which, const Cotangent& g, Risk risk) {
  if (is_product(entry.primitive.op) && !g.mask.is_full()) return product_cotangent(entry, which, g);
  return masked(entry, which, g.mask, input_gradient(entry, which, g.value), risk);
}

Cotangent custom_cotangent(const Tape::Entry& entry, size_t which, const Cotangent& g, const Tensor& gradient,
                           Risk risk) {
  if (!is_opaque(entry.primitive.op)) return masked(entry, which, g.mask, gradient, risk);
  if (g.mask.is_full() || !gradient.defined()) return {gradient};
  const auto [value, mask] = transposed_twice(entry, which, g);
  if (!value.defined()) return {gradient};
  // A rule that is not linear, such as one that clips, has the last word wherever it gives a number.
  const Tensor differs = is_finite(gradient) & (gradient != value);
  return {where(differs, gradient, value), Mask::any_of({mask, Mask(differs, Risk::operands)})};
}

}  // namespace lehr
