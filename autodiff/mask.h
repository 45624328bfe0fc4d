#pragma once

#include <lehr/ops/tensor.h>

namespace lehr {

// How the backward pass from a tensor could turn a zero into NaN, and so which masks are worth carrying
// there.
enum class Risk : std::uint8_t {
  none,      // it only moves and adds
  operands,  // it multiplies, by values that are finite unless the data or the weights are not
  poles,     // before any matrix product or convolution, it meets an op with a pole or an overflow
};

// The elements of a tensor that reach the output. The gradient of the others is zero whatever multiplies it,
// which cannot be said of a gradient that merely happens to be zero.
class Mask {
 public:
  // Every element.
  Mask() = default;
  // `selected` is bool and broadcasts to the tensor. The mask is dropped where the risk is below `least`.
  Mask(const Tensor& selected, Risk least);

  // Those of its elements at which the condition equals `side`.
  Mask narrowed(const Tensor& condition, bool side, Risk least) const;
  // For a tensor that was broadcast from this shape.
  Mask reduced_to(const Shape& shape) const;
  // The union. The two sides of one condition cancel without any arithmetic.
  static Mask any_of(std::vector<Mask> masks);

  bool is_full() const { return choice_ == nullptr; }
  bool matters_at(Risk risk) const { return !is_full() && risk >= least_risk(); }
  Risk least_risk() const;
  // Only of a mask that is not full.
  const Tensor& selected() const;

  // x with zeros elsewhere. It is a selection too, so the next order gets the same mask.
  Tensor applied_to(const Tensor& x) const;

 private:
  struct Choice;

  bool contains(const Mask& other) const;
  bool splits_like(const Mask& other) const;

  std::shared_ptr<const Choice> choice_;
};

// A gradient on its way back, which is zero outside its mask. An undefined value stands for all zeros.
struct Cotangent {
  Tensor value;
  Mask mask;
};

}  // namespace lehr
