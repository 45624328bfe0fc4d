#pragma once

#include <lehr/autodiff/tape.h>
#include <lehr/ops/variable.h>

namespace lehr {

using Function = std::function<Tensor(const Tensor&)>;
using MultiFunction = std::function<Tensor(const Tensors&)>;

template <class Gradient>
struct ValueAnd {
  Tensor value;
  Gradient gradient;
};

// For a function that returns one number. All of these nest, to any depth.
Tensor grad(const Function& f, const Tensor& x);
Tensors grad(const MultiFunction& f, const Tensors& inputs);
ValueAnd<Tensor> value_and_grad(const Function& f, const Tensor& x);
ValueAnd<Tensors> value_and_grad(const MultiFunction& f, const Tensors& inputs);

// With respect to variables that `f` reads, such as a model's parameters.
ValueAnd<Tensors> value_and_grad(const std::function<Tensor()>& f, const Variables& variables);

// f(x) and cotangent·J, for a cotangent of the output's shape.
ValueAnd<Tensor> vjp(const Function& f, const Tensor& x, const Tensor& cotangent);
ValueAnd<Tensors> vjp(const MultiFunction& f, const Tensors& inputs, const Tensor& cotangent);

// f(x) and J·tangent, for a tangent of the input's shape.
ValueAnd<Tensor> jvp(const Function& f, const Tensor& x, const Tensor& tangent);
ValueAnd<Tensor> jvp(const MultiFunction& f, const Tensors& inputs, const Tensors& tangents);

// The Hessian times a vector, without forming the Hessian.
Tensor hvp(const Function& f, const Tensor& x, const Tensor& vector);

struct GradientAndCurvature {
  Tensor gradient;
  Tensor curvature;
};

// ∇f and the number v·∇²f·v, in three passes where hvp takes four.
GradientAndCurvature curvature_along(const Function& f, const Tensor& x, const Tensor& v);

// The output's axes, then the input's. It takes one backward pass for each output element.
Tensor jacobian(const Function& f, const Tensor& x);
Tensor hessian(const Function& f, const Tensor& x);

// An op with its own derivative rule. Tapes see `rule` instead of what `forward` does. The rule is written
// with tensor functions, this op among them if need be, so it holds to any order. It may leave a gradient
// undefined for zero. Whatever needs a gradient must come in as an input.
MultiFunction custom_op(std::string name, MultiFunction forward, CustomRule rule);

}  // namespace lehr
