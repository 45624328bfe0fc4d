#include <lehr/models/layers/linear.h>

#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {
namespace {

double bound_for(const Shape& weight) {
  return 1 / std::sqrt(std::max(1.0, static_cast<double>(weight.without(0).product())));
}

}  // namespace

Affine::Affine(const Parameters& parameters, const Shape& shape, Bias with_bias)
    : weight(parameters.uniform("weight", shape, bound_for(shape))) {
  if (with_bias == Bias::yes) bias = parameters.uniform("bias", {shape[0]}, bound_for(shape));
}

Tensor Affine::add_bias(const Tensor& y) const { return bias ? y + *bias : y; }

Tensor Linear::operator()(const Tensor& x) const { return affine_.add_bias(linear(x, affine_.weight)); }

}  // namespace lehr
