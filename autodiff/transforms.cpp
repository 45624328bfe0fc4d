#include <lehr/autodiff/transforms.h>

#include <lehr/autodiff/creation.h>
#include <lehr/autodiff/elementwise.h>
#include <lehr/autodiff/mask.h>
#include <lehr/autodiff/reductions.h>
#include <lehr/autodiff/shaping.h>

namespace lehr {
namespace {

// Each argument gets a new identity, so that a use of the same tensor that `f` has captured stays a constant.
Tensors watch_arguments(Tape& tape, const Tensors& inputs) {
  Tensors arguments;
  for (const Tensor& input : inputs) arguments.push_back(renamed(input));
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

// v·∇f changes along v through each value of f that its backward pass reads. Differentiating that pass gives
// both factors: the sensitivity to the value, and, as the gradient of its cotangent, the value's own tangent.
GradientAndCurvature curvature_along(const Function& f, const Tensor& x, const Tensor& v) {
  require(v.spec() == x.spec(), "curvature_along: the input is {} but the direction is {}", x.spec(),
          v.spec());
  Tape forward;
  const Tensor value = f(watch_arguments(forward, {x})[0]);
  require(value.size() == 1, "curvature_along: the function must return one number, but its shape is {}",
          value.shape());
  forward.stop();
  const Tensors values = forward.followed();

  Tape backward;
  const Tensor seed = ones_like(value);
  backward.watch(seed);
  for (const Tensor& each : values) backward.watch(each);
  const Tensors cotangents = forward.pull_back(value, values, seed);
  backward.stop();

  Tensor curvature = full({}, 0, value.dtype(), value.device());
  if (!cotangents[0].defined()) return {zeros_like(x), curvature};
  Tensors sources = values;
  sources.insert(sources.end(), cotangents.begin(), cotangents.end());
  const Tensors pulled = backward.pull_back(cotangents[0], sources, v);
  const auto add_product = [&](const Tensor& sensitivity, const Tensor& tangent) {
    if (sensitivity.defined() && tangent.defined())
      curvature = curvature + cast(sum(sensitivity * tangent), value.dtype());
  };
  for (size_t i = 0; i < values.size(); ++i) {
    if (cotangents[i].defined()) {
      add_product(pulled[i], pulled[values.size() + i]);
    } else if (pulled[i].defined()) {
      // A custom rule may read a value that it gives no gradient.
      add_product(forward.pull_back(values[i], {values[0]}, pulled[i])[0], v);
    }
  }
  return {cotangents[0], curvature};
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
    const Tensor is_row = positions == static_cast<double>(row);
    const Cotangent unit{cast(is_row, value.dtype()), Mask(is_row, Risk::poles)};
    const Tensor gradient = tape.pull_back(value, arguments, unit, Risk::none)[0].value;
    rows.push_back(reshape(gradient.defined() ? gradient : zeros_like(x), {x.size()}));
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
