#include <lehr/autodiff/transforms.h>

#include <lehr/autodiff/creation.h>
#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/reductions.h>
#include <lehr/autodiff/shaping.h>

namespace lehr {
namespace {

// Each argument gets a new identity, so that a use of the same tensor that `f` has captured stays a constant.
Tensors watch_arguments(Tape& tape, const Tensors& inputs) {
  Tensors arguments;
  for (const Tensor& input : inputs) arguments.push_back(apply(Op::reshape, input.spec(), {input}));
  for (const Tensor& argument : arguments) tape.watch(argument);
  return arguments;
}

MultiFunction of_first(const Function& f) {
  return [&f](const Tensors& inputs) { return f(inputs[0]); };
}

ValueAnd<Tensor> only(ValueAnd<Tensors> result) {
  return {std::move(result.value), std::move(result.gradient[0])};
}

}  // namespace

ValueAnd<Tensors> value_and_grad(const MultiFunction& f, const Tensors& inputs) {
  Tape tape;
  const Tensors arguments = watch_arguments(tape, inputs);
  const Tensor value = f(arguments);
  return {value, tape.gradient(value, arguments)};
}

ValueAnd<Tensors> value_and_grad(const std::function<Tensor()>& f, const Variables& variables) {
  Tape tape;
  const Tensors values(variables.begin(), variables.end());
  for (const Tensor& value : values) tape.watch(value);
  const Tensor value = f();
  return {value, tape.gradient(value, values)};
}

ValueAnd<Tensor> value_and_grad(const Function& f, const Tensor& x) {
  return only(value_and_grad(of_first(f), Tensors{x}));
}
Tensors grad(const MultiFunction& f, const Tensors& inputs) { return value_and_grad(f, inputs).gradient; }
Tensor grad(const Function& f, const Tensor& x) { return value_and_grad(f, x).gradient; }

ValueAnd<Tensors> vjp(const MultiFunction& f, const Tensors& inputs, const Tensor& cotangent) {
  Tape tape;
  const Tensors arguments = watch_arguments(tape, inputs);
  const Tensor value = f(arguments);
  return {value, tape.gradient(value, arguments, cotangent)};
}

ValueAnd<Tensor> vjp(const Function& f, const Tensor& x, const Tensor& cotangent) {
  return only(vjp(of_first(f), Tensors{x}, cotangent));
}

// u·J is linear in u, so the gradient of (u·J)·tangent with respect to any u is J·tangent.
ValueAnd<Tensor> jvp(const MultiFunction& f, const Tensors& inputs, const Tensors& tangents) {
  require(tangents.size() == inputs.size(), "jvp: there are {} inputs but {} tangents", inputs.size(),
          tangents.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    require(tangents[i].spec() == inputs[i].spec(), "jvp: the input is {} but the tangent is {}",
            inputs[i].spec(), tangents[i].spec());
  }
  Tape tape;
  const Tensors arguments = watch_arguments(tape, inputs);
  const Tensor value = f(arguments);
  tape.stop();
  const auto along_tangents = [&](const Tensor& u) {
    const Tensors pulled = tape.gradient(value, arguments, u);
    Tensor total = full({}, 0, value.dtype(), value.device());
    for (size_t i = 0; i < pulled.size(); ++i)
      total = total + cast(sum(pulled[i] * tangents[i]), value.dtype());
    return total;
  };
  return {value, grad(along_tangents, zeros_like(value))};
}

ValueAnd<Tensor> jvp(const Function& f, const Tensor& x, const Tensor& tangent) {
  return jvp(of_first(f), Tensors{x}, Tensors{tangent});
}

Tensor hvp(const Function& f, const Tensor& x, const Tensor& vector) {
  require(vector.spec() == x.spec(), "hvp: the input is {} but the vector is {}", x.spec(), vector.spec());
  return vjp([&](const Tensor& y) { return grad(f, y); }, x, vector).gradient;
}

Tensor jacobian(const Function& f, const Tensor& x) {
  Tape tape;
  const Tensors arguments = watch_arguments(tape, {x});
  const Tensor value = f(arguments[0]);
  tape.stop();
  Shape shape = value.shape();
  for (const int64_t size : x.shape()) shape.push_back(size);
  if (value.size() == 0) return full(shape, 0, x.dtype(), x.device());

  const Tensor positions = reshape(arange(value.size()).to(value.device()), value.shape());
  Tensors rows;
  for (int64_t row = 0; row < value.size(); ++row) {
    const Tensor unit = cast(positions == static_cast<double>(row), value.dtype());
    rows.push_back(reshape(tape.gradient(value, arguments, unit)[0], {x.size()}));
  }
  return reshape(concat(rows, 0), shape);
}

Tensor hessian(const Function& f, const Tensor& x) {
  return jacobian([&](const Tensor& y) { return grad(f, y); }, x);
}

MultiFunction custom_op(std::string name, MultiFunction forward, CustomRule rule) {
  const auto checked_rule =
      std::make_shared<const CustomRule>([name = std::move(name), rule = std::move(rule)](
                                             const Tensors& inputs, const Tensor& output, const Tensor& g) {
        Tensors gradients = rule(inputs, output, g);
        require(gradients.size() == inputs.size(), "{}: the rule gave {} gradients for {} inputs", name,
                gradients.size(), inputs.size());
        for (size_t i = 0; i < inputs.size(); ++i) {
          if (!gradients[i].defined()) continue;
          require(gradients[i].spec() == inputs[i].spec(), "{}: input {} is {} but the rule's gradient is {}",
                  name, i, inputs[i].spec(), gradients[i].spec());
        }
        return gradients;
      });
  return [forward = std::move(forward), checked_rule](const Tensors& inputs) {
    Tensor output = [&] {
      const HideFromTapes hidden;
      return forward(inputs).alias();
    }();
    Tape::record(Op::input, inputs, output, checked_rule);
    return output;
  };
}

}  // namespace lehr
