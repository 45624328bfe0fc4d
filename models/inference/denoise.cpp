#include <lehr/models/inference/denoise.h>

#include <lehr/autodiff/functions.h>

#include <cmath>
#include <numbers>

namespace lehr {
namespace {

void check_within_training(const Model& model, double sigma) {
  const double highest = training_noise(model.parametrization).highest;
  require(sigma <= 1.5 * highest, "σ = {} is beyond this model, which was trained up to {}{}", sigma, highest,
          model.units.unit_range ? ". White is 1, so divide a level out of 255 by 255" : "");
}

}  // namespace

// Second differences along both axes leave little of an image, and six times the standard deviation of its
// noise (Immerkær). They are 0 along the edges.
Tensor roughness(const Tensor& images) {
  Tensor rest = images;
  for (const int axis : {1, 1, 2, 2}) rest = slice(rest, axis, 1, rest.size(axis)) - slice(rest, axis, 0, -1);
  return pad(std::sqrt(std::numbers::pi / 2) / 6 * abs(rest), {0, 1, 1, 0}, {0, 1, 1, 0});
}

bool has_roughness(const Tensor& batch) {
  return batch.rank() == 4 && std::min(batch.size(1), batch.size(2)) >= 8;
}

Tensor denoising_jump(const Energy& energy, const Tensor& noisy, double sigma) {
  return noisy - sigma * sigma * energy.gradient(noisy);
}

Tensor posterior_draw(const Energy& energy, const Tensor& noisy, double sigma, const Key& key) {
  const auto jump = [&](const Tensor& y) { return denoising_jump(energy, y, sigma); };
  const auto times_jacobian = [&](const Tensor& v) { return vjp(jump, noisy, v).gradient; };
  const Over axes = feature_axes(noisy);
  const Tensor noise = normal_like(noisy, key);
  const Tensor once = times_jacobian(noise);
  const Tensor twice = times_jacobian(once);
  // √J·ε takes its direction from a polynomial in J, and has exactly the squared length ε·Jε.
  const Tensor direction = 15 * once - 10 * twice + 3 * times_jacobian(twice);
  const Tensor stretch = sqrt(relu(sum(noise * once, axes)) / maximum(squared_norm(direction, axes), 1e-20));
  return jump(noisy) + sigma * per_example(stretch, noisy) * direction;
}

void check_noise_level(const Model& model, double sigma) {
  require(sigma > 0 && std::isfinite(sigma), "`sigma` must be a positive number, not {}", sigma);
  if (model.architecture.noise_input) check_within_training(model, sigma);
}

std::optional<double> level_to_denoise(const Model& model, std::optional<double> given) {
  const std::optional<double> own = assumed_noise(model.parametrization);
  if (!given) return own;
  check_noise_level(model, *given);
  check_within_training(model, *given);
  return given;
}

Tensor denoise_encoded(const Model& model, const Tensor& y, const Tensor& sigma) {
  return y - per_example(denoising_step(model.parametrization, sigma), y) *
                 model.energy.at_noise(sigma).gradient(y);
}

Tensor denoise(const Model& model, const Tensor& noisy, const Tensor& sigma) {
  assumed_noise(model.parametrization);
  model.check_batch(noisy.shape());
  return model.units.decode(denoise_encoded(model, model.units.encode(noisy), sigma));
}

Tensor denoise(const Model& model, const Tensor& noisy, std::optional<double> sigma) {
  const std::optional<double> level = level_to_denoise(model, sigma);
  return denoise(model, noisy,
                 level ? full({}, *level, noisy.dtype(), noisy.device()) : estimate_noise(model, noisy));
}

Tensor may_be_noisy(const Tensor& batch) {
  if (!has_roughness(batch)) return ones_like(batch);
  // Among whole numbers a single zero can be chance, but nine together are not.
  return cast(mean_pool2d(roughness(batch), 3, {.stride = 1, .padding = 1}) > 0, batch.dtype());
}

// At the true level, ‖∇E‖² and the trace of E's Hessian are equal on average (Stein). Where there is nothing
// but noise, their ratio is the square of the true level over the assumed one.
Tensor estimate_noise(const Model& model, const Tensor& noisy) {
  require(model.architecture.noise_input, "only a noise-conditioned model can estimate a noise level");
  const NoiseRange range = training_noise(model.parametrization);
  model.check_batch(noisy.shape());
  const Tensor y = model.units.encode(noisy);
  const bool images = y.rank() == 4;
  const Over axes = images ? Over(feature_axes(y)) : Over();
  const Tensor counted = may_be_noisy(y);

  Tensor sigma = has_roughness(y) ? sum(roughness(y), axes) / maximum(sum(counted, axes), 1)
                                  : full({}, 0.3, y.dtype(), y.device());
  for (int round = 0; round < (has_roughness(y) ? 2 : 12); ++round) {
    const Energy energy = model.energy.at_noise(sigma = range.clamp(sigma));
    // Images share a probe, so that each estimate is the same in any batch.
    const Tensor probe = sign(normal(y.shape().with(0, images ? 1 : y.size(0)), Key(round), y.dtype()));
    const auto [gradient, bent] =
        vjp([&](const Tensor& x) { return energy.gradient(x); }, y, broadcast_to(probe, y.shape()));
    const Tensor trace = maximum(sum(counted * bent * probe, axes), 1e-30);
    sigma = sigma * sqrt(clamp(squared_norm(counted * gradient, axes) / trace, 0.25, 4));
  }
  return broadcast_to(range.clamp(sigma), {y.size(0)});
}

}  // namespace lehr
