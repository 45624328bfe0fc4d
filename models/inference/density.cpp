#include <lehr/models/inference/density.h>

#include <lehr/autodiff/functions.h>

namespace lehr {
namespace {

double level_for(const Model& model, std::optional<double> sigma) {
  const NoiseRange range = training_noise(model.parametrization);
  if (!sigma) return range.lowest;
  check_takes_level(model.parametrization);
  require(range.clamp(*sigma) == *sigma, "`sigma` must be from {} to {}, as in this model's training, not {}",
          range.lowest, range.highest, *sigma);
  return *sigma;
}

}  // namespace

std::optional<double> known_log_z(const Model& model, std::optional<double> sigma) {
  const double level = level_for(model, sigma);
  if (!is_log_density(model.parametrization)) return std::nullopt;
  if (const std::optional<double> exact = model.exact_log_z({scalar(level)})) return exact;
  return measured_log_z(model.parametrization, level);
}

Function log_density(const Model& model, std::optional<double> sigma) {
  const std::optional<double> log_z = known_log_z(model, sigma);
  require(log_z.has_value(),
          "this model is not normalised, so its energies are not log densities: train one with `loss=dual`");
  return [&model, log_z = *log_z, level = level_for(model, sigma)](const Tensor& x) {
    return model.units.log_jacobian(x) - model(x, {full({}, level, x.dtype(), x.device())}) - log_z;
  };
}

}  // namespace lehr
