#include <lehr/models/inference/denoise.h>

#include <lehr/autodiff/elementwise.h>

namespace lehr {

Tensor denoising_jump(const Energy& energy, const Tensor& noisy, double sigma) {
  return noisy - sigma * sigma * energy.gradient(noisy);
}

Tensor denoise(const Model& model, const Tensor& noisy, std::optional<double> sigma) {
  model.check_batch(noisy.shape());
  const double level = model.single_sigma ? sigma.value_or(*model.single_sigma) : kSigma0;
  return model.units.decode(denoising_jump(model.energy, model.units.encode(noisy), level));
}

}  // namespace lehr
