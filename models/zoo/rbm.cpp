// The free energy of a Gaussian–Bernoulli restricted Boltzmann machine with `width` hidden units h:
//   E(x) = −log Σₕ exp(−‖z‖²/2 + h·(W·z + c)),  where z = (x − b)/s.

#include <lehr/autodiff/functions.h>
#include <lehr/models/layers/linear.h>
#include <lehr/models/zoo/zoo.h>

#include <cmath>
#include <numbers>

namespace lehr {
namespace {

struct Rbm {
  static constexpr int64_t kMostEnumerated = 20;

  Rbm(const Parameters& parameters, const Architecture& architecture)
      : centre(parameters.add("mean", full({architecture.example.product()}, architecture.mean))),
        log_scale(parameters.add("log_scale", full(centre.spec().shape, std::log(architecture.deviation)))),
        hidden(parameters / "hidden", {architecture.width, architecture.example.product()}, Bias::yes) {}

  Tensor operator()(const Tensor& x) const {
    const Tensor z = (flatten(x) - centre) * exp(-log_scale);
    return squared_norm(z, 1) / 2 - sum(softplus(hidden.add_bias(linear(z, hidden.weight))), 1);
  }

  // Each state of the hidden units leaves a Gaussian integral.
  std::optional<Tensor> log_z(const Condition&) const {
    const Tensor weight = hidden.weight;
    const int64_t units = weight.size(0);
    if (units > kMostEnumerated) return std::nullopt;
    const Tensor halved = floor(unsqueeze(arange(int64_t{1} << units, weight.dtype()), 1) /
                                pow(2, arange(units, weight.dtype())));
    const Tensor states = halved - 2 * floor(halved / 2);
    const Tensor exponents = sum(states * hidden.add_bias(matmul(states, linear(weight, weight)) / 2), 1);
    return logsumexp(exponents) + sum(log_scale + std::log(2 * std::numbers::pi) / 2);
  }

  Variable centre;
  Variable log_scale;
  Affine hidden;
};

}  // namespace

EnergyKind rbm() {
  EnergyKind kind =
      energy_kind<Rbm>("rbm", "a Gaussian–Bernoulli RBM, with an exact log Z up to 20 hidden units");
  kind.has_depth = false;
  return kind;
}

}  // namespace lehr
