#include <lehr/train/objectives/denoising.h>

#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {
namespace {

Tensor mean_squared_norm(const Tensor& batch) {
  return squared_norm(batch) / static_cast<double>(batch.size(0));
}

void check_level(double sigma) {
  require(sigma > 0 && std::isfinite(sigma), "a noise level must be a positive number, not {}", sigma);
}

}  // namespace

Tensor dsm_loss(const Energy& energy, const Tensor& clean, double sigma, const Key& key) {
  const Tensor noisy = clean + sigma * normal_like(clean, key);
  return mean_squared_norm(clean - noisy + sigma * sigma * energy.gradient(noisy));
}

Tensor mdsm_loss(const Energy& energy, const Tensor& clean, const Tensor& sigma, const Key& key) {
  require(sigma.size() == clean.size(0), "mdsm: there are {} examples but {} noise levels", clean.size(0),
          sigma.size());
  const Tensor level = reshape(sigma, Dims::filled(clean.rank(), 1).with(0, clean.size(0)));
  const Tensor noisy = clean + level * normal_like(clean, key);
  return mean_squared_norm((clean - noisy + kSigma0 * kSigma0 * energy.gradient(noisy)) / level);
}

Objective dsm(double sigma) {
  check_level(sigma);
  return [=](const Energy& energy, const Tensor& clean, const Key& key) {
    return dsm_loss(energy, clean, sigma, key);
  };
}

Objective mdsm(double sigma_min, double sigma_max, Spacing spacing) {
  check_level(sigma_min);
  check_level(sigma_max);
  require(sigma_min <= sigma_max, "sigma-min ({}) is above sigma-max ({})", sigma_min, sigma_max);
  return [=](const Energy& energy, const Tensor& clean, const Key& key) {
    const int64_t batch = clean.size(0);
    const Tensor position = batch == 1 ? uniform({1}, key.fold(0), clean.dtype())
                                       : arange(batch, clean.dtype()) / static_cast<double>(batch - 1);
    const Tensor sigma = spacing == Spacing::linear ? sigma_min + (sigma_max - sigma_min) * position
                                                    : sigma_min * pow(sigma_max / sigma_min, position);
    return mdsm_loss(energy, clean, sigma, key);
  };
}

}  // namespace lehr
