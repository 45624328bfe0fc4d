#include <lehr/train/eval/denoising.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/train/data/pictures.h>

#include <numbers>

namespace lehr {

double psnr(const Tensor& images, const Tensor& clean) {
  return -10 / std::numbers::ln10 * mean(log(mean(square(images - clean), feature_axes(clean)))).item();
}

std::vector<DenoisingTrial> try_denoising(const Model& model, const Tensor& clean, const Key& key) {
  const auto blindly = compile([&](const Tensor& noisy) { return denoise(model, noisy); });
  std::vector<DenoisingTrial> trials;
  for (const double sigma : {0.1, 0.2, 0.3, 0.5, 1.0}) {
    const Tensor noisy = clean + sigma * normal_like(clean, key.fold(std::ssize(trials)));
    const Tensor denoised = blindly(noisy);
    trials.push_back({sigma, noisy, denoised, psnr(denoised, clean)});
  }
  return trials;
}

Tensor denoising_picture(const Tensor& clean, const std::vector<DenoisingTrial>& trials) {
  const int64_t shown = std::min<int64_t>(clean.size(0), 12);
  Tensors rows = {slice(clean, 0, 0, shown)};
  for (const DenoisingTrial& trial : trials) {
    rows.push_back(slice(trial.noisy, 0, 0, shown));
    rows.push_back(slice(trial.denoised, 0, 0, shown));
  }
  return image_grid(concat(rows, 0), shown);
}

}  // namespace lehr
