// A kernel density estimate: a Gaussian on each of up to `width` training examples, which the model keeps.
// With no bandwidth it is the exact optimum of denoising score matching on those, so training has nothing to
// add. The bandwidth is that under which each example is likeliest given the others.

#include <lehr/autodiff/functions.h>
#include <lehr/models/zoo/zoo.h>

#include <cmath>
#include <numbers>

namespace lehr {
namespace {

Tensor squared_distances(const Tensor& a, const Tensor& b) {
  return squared_norm(a, 1, Keep::dims) - 2 * linear(a, b) + squared_norm(b, 1);
}

// −log of the sum of the kernels, from [N, R] squared distances.
Tensor energy_of(const Tensor& squares, const Tensor& variance, int64_t dimensions) {
  return -logsumexp(-squares / (2 * variance) - static_cast<double>(dimensions) / 2 * log(variance), 1);
}

struct KernelDensity {
  KernelDensity(const Parameters& parameters, const Architecture& architecture)
      : noise_input(architecture.noise_input),
        centres(parameters.add("centres", zeros({architecture.width, architecture.example.product()}))),
        bandwidth(parameters.add("bandwidth", scalar(1))) {}

  Tensor operator()(const Tensor& x, const Condition& condition) const {
    const Tensor rows = flatten(x);
    const Tensor variance =
        square(stop_gradient(bandwidth)) + (noise_input ? square(condition.sigma_like(rows)) : Operand(0));
    return energy_of(squared_distances(rows, stop_gradient(centres)), variance, rows.size(1));
  }

  Tensor log_z(const Condition&) const {
    const Shape shape = centres.spec().shape;
    return scalar(std::log(shape[0]) + static_cast<double>(shape[1]) / 2 * std::log(2 * std::numbers::pi),
                  DType::f64);
  }

  bool noise_input;
  Variable centres;
  Variable bandwidth;
};

NamedTensors fit(Architecture& architecture, const std::function<Tensor()>& read) {
  constexpr int64_t kMostLeftOut = 500;
  constexpr int64_t kBandwidths = 40;
  const Tensor examples = read();
  architecture.width = std::min(architecture.width, examples.size(0));
  const Tensor centres = flatten(slice(examples, 0, 0, architecture.width));
  const int64_t left_out = std::min(architecture.width, kMostLeftOut);
  const Tensor is_itself = unsqueeze(arange(left_out), 1) == arange(architecture.width);
  const Tensor squares = where(is_itself, 1e30, squared_distances(slice(centres, 0, 0, left_out), centres));
  const Tensor bandwidths = architecture.deviation * pow(10, linspace(0.3, -2, kBandwidths));
  Tensors losses;
  for (int64_t i = 0; i < kBandwidths; ++i)
    losses.push_back(mean(energy_of(squares, square(slice(bandwidths, 0, i, i + 1)), centres.size(1))));
  return {{"centres", centres},
          {"bandwidth", reshape(take(bandwidths, reshape(argmax(-stack(losses, 0)), {1})), {})}};
}

}  // namespace

EnergyKind kde() {
  EnergyKind kind =
      energy_kind<KernelDensity>("kde", "a kernel density, which keeps its examples; for a few dozen rows");
  kind.options = {"noise input"};
  kind.has_depth = false;
  kind.fit = fit;
  return kind;
}

}  // namespace lehr
