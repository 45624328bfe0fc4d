#include <lehr/train/optim/sgd.h>

#include <lehr/autodiff/elementwise.h>

namespace lehr {
namespace {

Optimizer::Rule sgd_rule(double momentum) {
  check_decay("momentum", momentum);
  return {{"velocity"}, [=](const Tensor& g, Tensors& moments, const Tensor& /*t*/, const Tensor& rate) {
            moments[0] = momentum * moments[0] + g;
            return cast(rate, g.dtype()) * moments[0];
          }};
}

}  // namespace

Sgd::Sgd(const Parameters& parameters, double momentum, const OptimizerOptions& options)
    : Optimizer(parameters, sgd_rule(momentum), options) {}

}  // namespace lehr
