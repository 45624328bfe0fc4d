#include <lehr/train/objectives/denoising.h>

#include <lehr/autodiff/functions.h>

namespace lehr {
namespace {

Tensor mean_squared_norm(const Tensor& batch) {
  return squared_norm(batch) / static_cast<double>(batch.size(0));
}

}  // namespace

Tensor dsm_loss(const Energy& energy, const Tensor& clean, double sigma, const Key& key) {
  const Tensor noisy = clean + sigma * normal_like(clean, key);
  return mean_squared_norm(clean - noisy + sigma * sigma * energy.gradient(noisy));
}

Tensor mdsm_loss(const Energy& energy, const Tensor& clean, const Tensor& sigma, const Key& key) {
  const Tensor level = per_example(sigma, clean);
  const Tensor noisy = clean + level * normal_like(clean, key);
  return mean_squared_norm((clean - noisy + kSigma0 * kSigma0 * energy.gradient(noisy)) / level);
}

Tensor ncdsm_loss(const Energy& energy, const Tensor& clean, const Tensor& sigma, double deviation,
                  const Key& key) {
  const Tensor level = per_example(sigma, clean);
  const Tensor noise = normal_like(clean, key);
  const Tensor guess = level * energy.at_noise(sigma).gradient(clean + level * noise);
  return mean((1 + square(level / deviation)) * square(guess - noise));
}

Objective dsm(double sigma) {
  NoiseLevels{sigma, sigma}.check();
  return [=](const Energy& energy, const Tensor& clean, const Key& key) {
    return dsm_loss(energy, clean, sigma, key);
  };
}

Objective mdsm(const NoiseLevels& levels) {
  levels.check();
  return [=](const Energy& energy, const Tensor& clean, const Key& key) {
    return mdsm_loss(energy, clean, levels.fixed_for(clean, key.fold(0)), key);
  };
}

Objective mdsm(double sigma_min, double sigma_max, Spacing spacing) {
  return mdsm({sigma_min, sigma_max, spacing});
}

Objective ncdsm(const NoiseLevels& levels, double deviation) {
  levels.check();
  return [=](const Energy& energy, const Tensor& clean, const Key& key) {
    return ncdsm_loss(energy, clean, levels.drawn_for(clean, key.fold(0)), deviation, key);
  };
}

}  // namespace lehr
