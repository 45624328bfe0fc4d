// A mixture of `width` Gaussians with diagonal covariances.

#include <lehr/autodiff/functions.h>
#include <lehr/models/zoo/zoo.h>

#include <cmath>
#include <numbers>

namespace lehr {
namespace {

struct Mixture {
  Mixture(const Parameters& parameters, const Architecture& architecture)
      : shape{architecture.width, architecture.example.product()},
        middle(architecture.mean),
        noise_input(architecture.noise_input),
        log_weights(parameters.add("log_weights", zeros({architecture.width}))),
        offsets(parameters.uniform("offsets", shape, architecture.deviation)),
        log_variances(parameters.add("log_variances", full(shape, 2 * std::log(architecture.deviation)))) {}

  Tensor operator()(const Tensor& x, const Condition& condition) const {
    const Tensor away = unsqueeze(flatten(x) - middle, 1) - offsets;
    const Tensor variances =
        exp(log_variances) + (noise_input ? square(condition.sigma_like(away)) : Operand(0));
    return -logsumexp(log_weights - sum(square(away) / variances + log(variances), 2) / 2, 1);
  }

  Tensor log_z(const Condition&) const {
    return logsumexp(log_weights) + static_cast<double>(shape[1]) / 2 * std::log(2 * std::numbers::pi);
  }

  Shape shape;
  double middle;
  bool noise_input;
  Variable log_weights;
  Variable offsets;  // of the means, from the data's
  Variable log_variances;
};

}  // namespace

EnergyKind mixture() {
  EnergyKind kind = energy_kind<Mixture>("mixture", "a mixture of Gaussians, with an exact log Z");
  kind.options = {"noise input"};
  kind.has_depth = false;
  return kind;
}

}  // namespace lehr
