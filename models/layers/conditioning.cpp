#include <lehr/models/layers/conditioning.h>

#include <lehr/autodiff/functions.h>

namespace lehr {
namespace {

constexpr int64_t kFrequencies = 8;

// Slow enough that the features change smoothly between the levels that training happens to draw.
Tensor waves_of(const Tensor& sigma) {
  const Tensor angles = log(reshape(sigma, {-1, 1})) * pow(2, arange(kFrequencies, sigma.dtype()) * 0.75 - 3);
  return concat({sin(angles), cos(angles)}, 1);
}

// Below the finest level the correction stays as it is there, since weaker noise teaches too little. It is
// bounded, so the whole is a density however the network behaves far from the data.
Energy corrected(BaseDensity base, std::function<Tensor(const Tensor& u, const Condition&)> net) {
  constexpr double kFinest = 0.05;
  return [base = std::move(base), net = std::move(net)](const Tensor& y, const Condition& condition) {
    const Tensor sigma = condition.sigma_like(y);
    if (base.trust == 0) return base.energy(y, sigma);
    const Tensor level = sqrt(square(sigma) + kFinest * kFinest);
    const Tensor u = y * (1 / sqrt(square(sigma) + 1));
    const double bound = 4 + static_cast<double>(y.size(1)) / 2;
    const Tensor correction = sum(u * net(u, {reshape(level, {-1}), condition.label}) * (1 / level), 1);
    return base.energy(y, sigma) - base.trust * bound * tanh(correction / bound);
  };
}

}  // namespace

Embedding::Embedding(const Parameters& parameters, const Architecture& architecture) {
  if (architecture.noise_input) {
    of_noise_.emplace_back(parameters / "noise" / 0, 2 * kFrequencies, kFeatures);
    of_noise_.emplace_back(parameters / "noise" / 1, kFeatures, kFeatures);
  }
  if (!architecture.classes.empty())
    of_class_ = parameters.uniform("classes", {std::ssize(architecture.classes) + 1, kFeatures}, 0.5);
}

Tensor Embedding::operator()(const Condition& condition) const {
  Tensor features;
  if (!of_noise_.empty()) features = of_noise_[1](silu(of_noise_[0](waves_of(condition.sigma))));
  if (of_class_) {
    const Tensor label = condition.label.defined() ? condition.label : scalar(-1, DType::i64);
    const Tensor row = take(*of_class_, reshape(label, {-1}) + 1);
    features = features.defined() ? features + row : row;
  }
  return features.defined() ? silu(features) : features;
}

Modulation::Modulation(const Parameters& parameters, const Architecture& architecture, int64_t channels) {
  if (!has_condition(architecture)) return;
  for (const char* name : {"scale", "shift"})
    scale_and_shift_.emplace_back(parameters / name, Embedding::kFeatures, channels);
}

Tensor Modulation::operator()(const Tensor& h, const Tensor& embedding) const {
  if (scale_and_shift_.empty()) return h;
  const Shape shape = Dims::filled(h.rank(), 1).with(0, embedding.size(0)).with(h.rank() - 1, h.size(-1));
  return h * reshape(1 + scale_and_shift_[0](embedding), shape) +
         reshape(scale_and_shift_[1](embedding), shape);
}

Energy preconditioned(std::function<Tensor(const Tensor& u, const Condition&)> net,
                      const Architecture& architecture) {
  if (architecture.base.defined()) return corrected(architecture.base, std::move(net));
  return [net = std::move(net), m = architecture.mean, s = architecture.deviation,
          told = architecture.noise_input](const Tensor& y, const Condition& condition) {
    const Tensor sigma = told ? condition.sigma_like(y) : full({}, kSigma0, y.dtype(), y.device());
    const Tensor u = (y - m) * (1 / sqrt(square(sigma) + s * s));
    return sum(u * (0.5 * u - s / sigma * net(u, condition)), feature_axes(y));
  };
}

}  // namespace lehr
