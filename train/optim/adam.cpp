#include <lehr/train/optim/adam.h>

#include <lehr/autodiff/elementwise.h>

namespace lehr {
namespace {

Optimizer::Rule adam_rule(double beta1, double beta2, double epsilon) {
  check_decay("momentum", beta1);
  check_decay("beta2", beta2);
  return {{"mean", "square"}, [=](const Tensor& g, Tensors& moments, const Tensor& t, const Tensor& rate) {
            // Both bias corrections fold into two scalars.
            const Tensor correction = sqrt(1 - pow(beta2, t));
            const Tensor step_size = cast(rate * correction / (1 - pow(beta1, t)), g.dtype());
            const Tensor floor = cast(epsilon * correction, g.dtype());
            moments = {beta1 * moments[0] + (1 - beta1) * g, beta2 * moments[1] + (1 - beta2) * square(g)};
            return step_size * moments[0] / (sqrt(moments[1]) + floor);
          }};
}

}  // namespace

Adam::Adam(const Parameters& parameters, const AdamOptions& options)
    : Optimizer(parameters, adam_rule(options.beta1, options.beta2, options.epsilon),
                {options.clip, options.average, options.weight_decay}) {}

}  // namespace lehr
