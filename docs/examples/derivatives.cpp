// Gradients of gradients, an op with its own rule, and a compiled loop.

#include <lehr/lehr.h>

using namespace lehr;

int main() {
  const Function f = [](const Tensor& x) { return sum(x * sin(x)); };
  const Tensor x = tensor({0, 1, 2}, DType::f64);
  fmt::print("{}\n{}\n", grad(f, x), hessian(f, x));

  // The rule is tensor algebra, so this op has derivatives of every order.
  const MultiFunction cube = custom_op(
      "cube", [](const Tensors& in) { return pow(in[0], 3); },
      [](const Tensors& in, const Tensor&, const Tensor& g) { return Tensors{3 * g * square(in[0])}; });
  const CheckResult check = gradcheck(cube, {x}, 3);
  fmt::print("cube: {}\n", check);

  // A compiled function reads and assigns its variables afresh on every call.
  const Variable point(x + 3);
  const auto descend = compile([&] { point.assign(point - 0.1 * grad(f, point)); });
  for (int step = 0; step < 200; ++step) descend();
  fmt::print("minima near {}\n", point.value());
  return check && squared_norm(grad(f, point)).item() < 1e-12 ? 0 : 1;
}
