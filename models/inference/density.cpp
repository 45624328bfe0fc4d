#include <lehr/models/inference/density.h>

#include <lehr/autodiff/functions.h>

namespace lehr {

double density_level(const Model& model, std::optional<double> sigma) {
  const NoiseRange range = training_noise(model.parametrization);
  if (!sigma) {
    // Weaker noise teaches a network too little, and its errors grow as 1/σ unless it has a base density.
    constexpr double kWeakestUseful = 0.03;
    const Architecture& form = model.architecture;
    const auto* const meaning = std::get_if<NoiseConditioned>(&model.parametrization);
    if (meaning == nullptr || !meaning->log_z || form.base.defined() || find_energy(form.name).log_z)
      return range.lowest;
    const std::vector<double> measured = range.levels(std::ssize(*meaning->log_z));
    return range.clamp(
        *std::lower_bound(measured.begin(), measured.end() - 1, kWeakestUseful * form.deviation));
  }
  check_takes_level(model.parametrization);
  require(range.clamp(*sigma) == *sigma, "`sigma` must be from {} to {}, as in this model's training, not {}",
          range.lowest, range.highest, *sigma);
  return *sigma;
}

std::optional<double> known_log_z(const Model& model, std::optional<double> sigma) {
  const double level = density_level(model, sigma);
  if (!is_log_density(model.parametrization)) return std::nullopt;
  if (const std::optional<double> exact = model.exact_log_z({scalar(level)})) return exact;
  return measured_log_z(model.parametrization, level);
}

Function log_density(const Model& model, std::optional<double> sigma) {
  const std::optional<double> log_z = known_log_z(model, sigma);
  require(log_z.has_value(),
          "this model is not normalised, so its energies are not log densities: train one with `loss=dual`");
  return [&model, log_z = *log_z, level = density_level(model, sigma)](const Tensor& x) {
    return model.units.log_jacobian(x) - model(x, {full({}, level, x.dtype(), x.device())}) - log_z;
  };
}

}  // namespace lehr
