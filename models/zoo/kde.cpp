// A kernel density estimate: a Gaussian on each of up to `width` training examples, which the model keeps.
// With no bandwidth it is the exact optimum of denoising score matching on those, so training has nothing to
// add. The bandwidth is that under which each example is likeliest given the others. A flag or
// a category keeps its value, under the noise that dequantises it.

#include <lehr/autodiff/functions.h>
#include <lehr/models/zoo/zoo.h>

#include <cmath>
#include <numbers>

namespace lehr {
namespace {

// Of each row under each centre's kernel, as [N, R], but for a constant. The variances are [N, D] or [1, D].
Tensor log_kernels(const Tensor& rows, const Tensor& centres, const Tensor& variances) {
  return linear(rows / variances, centres) - linear(0.5 / variances, square(centres)) -
         sum(square(rows) / variances + log(variances), 1, Keep::dims) / 2;
}

struct KernelDensity {
  KernelDensity(const Parameters& parameters, const Architecture& architecture)
      : noise_input(architecture.noise_input),
        centres(parameters.add("centres", zeros({architecture.width, architecture.example.product()}))),
        bandwidth(parameters.add("bandwidth", ones({1, architecture.example.product()}))) {}

  Tensor operator()(const Tensor& x, const Condition& condition) const {
    const Tensor rows = flatten(x);
    const Tensor variance =
        square(stop_gradient(bandwidth)) + (noise_input ? square(condition.sigma_like(rows)) : Operand(0));
    return -logsumexp(log_kernels(rows, stop_gradient(centres), variance), 1);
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

NamedTensors fit(Architecture& architecture, const ExamplesToFit& examples) {
  constexpr int64_t kMostLeftOut = 500;
  const CategoricalSlots& slots = examples.slots;
  Tensor centres = flatten(examples.read());
  architecture.width = std::min(architecture.width, centres.size(0));
  centres = slice(centres, 0, 0, architecture.width);
  if (slots.any())
    centres = slots.joined(slots.continuous_part(centres), slots.slots_of(slots.values_in(centres)));

  const Tensor left_out = slice(centres, 0, 0, std::min(architecture.width, kMostLeftOut));
  const Tensor is_itself = unsqueeze(arange(left_out.size(0)), 1) == arange(architecture.width);
  Tensor best;
  double best_likelihood = 0;
  for (const double power : linspace(0.3, -2, 40).values()) {
    Tensor bandwidth =
        slots.continuous_part(full({1, centres.size(1)}, architecture.deviation * std::pow(10, power)));
    if (slots.any()) bandwidth = slots.joined(bandwidth, slice(slots.levels, 0, 2, 3));
    const Tensor kernels = where(is_itself, -1e30, log_kernels(left_out, centres, square(bandwidth)));
    const double likelihood = mean(logsumexp(kernels, 1)).item();
    if (!best.defined() || likelihood > best_likelihood)
      std::tie(best, best_likelihood) = std::pair(bandwidth, likelihood);
  }
  return {{"centres", centres}, {"bandwidth", best}};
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
