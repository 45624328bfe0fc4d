// The code of tutorial.md.

#include <lehr/lehr.h>

using namespace lehr;

int main() {
  const Tensor x = tensor({0, 1, 2});
  const Tensor table = unsqueeze(x, 1) * x + 1;
  fmt::print("{}\n{}\n", table, sum(table, 1));

  const Function f = [](const Tensor& y) { return sum(y * sin(y)); };
  const Tensor gradient = grad(f, x);
  const Tensor curvature = grad([&](const Tensor& y) { return sum(grad(f, y)); }, x);

  const Parameters parameters(Key(0));
  const Linear line(parameters / "line", 1, 1);
  const Tensor inputs = normal({100, 1}, Key(1));
  const auto loss = [&] { return mean(square(line(inputs) - (3 * inputs + 2))); };
  const Adam adam(parameters);
  const auto learn = [&] { adam.update(value_and_grad(loss, parameters.variables()), scalar(0.05)); };

  const auto step = compile(learn);
  for (int i = 0; i < 300; ++i) step();

  const Generator generator(2);
  const auto jitter = compile([&](const Tensor& y) { return y + normal_like(y, generator.next()); });

  const double error =
      max(abs(gradient - (sin(x) + x * cos(x))) + abs(curvature - (2 * cos(x) - x * sin(x)))).item();
  return error < 1e-5 && loss().item() < 0.01 && jitter(x).values() != jitter(x).values() ? 0 : 1;
}
