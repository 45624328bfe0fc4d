// A gradient through two steps of gradient descent: it finds the step size that fits held-out data best.

#include <lehr/lehr.h>

using namespace lehr;

int main() {
  const Tensor truth = tensor({1, -2, 0.5});
  const auto error_on = [&](const Tensor& x) -> Function {
    return [=](const Tensor& weights) { return mean(square(matmul(x, weights - truth))); };
  };
  const Tensor held_out = normal({50, 3}, Key(1));
  const Function training_error = error_on(normal({50, 3}, Key(0)));

  const Function error_after_step = [&](const Tensor& rate) {
    Tensor weights = zeros({3});
    for (int step = 0; step < 2; ++step) weights = weights - rate * grad(training_error, weights);
    return error_on(held_out)(weights);
  };

  Tensor rate = scalar(0.05);
  const double before = error_after_step(rate).item();
  for (int step = 0; step < 500; ++step) rate = rate - 0.01 * grad(error_after_step, rate);
  const double after = error_after_step(rate).item();
  fmt::print("rate {:.3f}: the error falls from {:.4f} to {:.4f}\n", rate.item(), before, after);

  const bool is_minimum =
      error_after_step(rate - 0.03).item() > after && error_after_step(rate + 0.03).item() > after;
  return is_minimum && after < before / 10 ? 0 : 1;
}
