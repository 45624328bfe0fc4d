// A Gaussian, stored by its principal axes and their variances, so that adding noise is adding σ² to those.
// The axes are a product of `width` reflections at most: with fewer than there are columns, that many axes
// are free.

#include <lehr/autodiff/functions.h>
#include <lehr/models/zoo/zoo.h>

#include <cmath>
#include <numbers>

namespace lehr {
namespace {

struct Gaussian {
  Gaussian(const Parameters& parameters, const Architecture& architecture)
      : columns(architecture.example.product()),
        noise_input(architecture.noise_input),
        centre(parameters.add("mean", full({columns}, architecture.mean))),
        log_variance(parameters.add("log_variance", full({columns}, 2 * std::log(architecture.deviation)))),
        mirrors(parameters.uniform("mirrors", {std::min(columns, architecture.width), columns}, 1)) {}

  Tensor variances(const Condition& condition, const Tensor& rows) const {
    return noise_input ? exp(log_variance) + square(condition.sigma_like(rows)) : exp(log_variance);
  }

  Tensor operator()(const Tensor& x, const Condition& condition) const {
    Tensor z = flatten(x) - centre;
    for (int64_t i = 0; i < mirrors.spec().shape[0]; ++i) {
      const Tensor mirror = slice(mirrors, 0, i, i + 1);
      const Tensor scaled = 2 * mirror / squared_norm(mirror);
      z = z - linear(z, mirror) * scaled;
    }
    return sum(square(z) / variances(condition, z), 1) / 2;
  }

  Tensor log_z(const Condition& condition) const {
    return sum(log(2 * std::numbers::pi * variances(condition, unsqueeze(centre, 0)))) / 2;
  }

  int64_t columns;
  bool noise_input;
  Variable centre;
  Variable log_variance;
  Variable mirrors;
};

}  // namespace

EnergyKind gaussian() {
  EnergyKind kind = energy_kind<Gaussian>("gaussian", "one correlated Gaussian, with an exact log Z");
  kind.options = {"noise input"};
  kind.has_depth = false;
  return kind;
}

}  // namespace lehr
