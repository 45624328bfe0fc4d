#include <lehr/train/apply/densities.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/gaps/filling.h>
#include <lehr/models/inference/density.h>
#include <lehr/train/apply/piecewise.h>
#include <lehr/train/progress.h>

#include <cmath>

namespace lehr {
namespace {

// Importance sampling: p(observed) is the mean of p(row)/q(hidden | observed) over the mixture's draws.
Function log_marginal(const Model& model, std::optional<double> sigma) {
  constexpr int64_t kDraws = 64;
  require(model.mixture.defined(), "this model cannot integrate over missing values: train it again");
  const Function energy = compile([at_level = model.confined_energy().at_noise(density_level(model, sigma))](
                                      const Tensor& z) { return at_level(z); });
  return [&model, energy, log_z = *known_log_z(model, sigma)](const Tensor& rows) {
    const GaussianMixture& mixture = model.mixture;
    const Tensor observed = model.units.encode(rows);
    const Tensor filled = draws_from(mixture, observed, mixture.responsibilities(observed), kDraws, Key(0));
    const Tensor log_weights = -cast(energy(filled), DType::f64) - mixture.log_marginal(filled);
    const Tensor total = logsumexp(reshape(log_weights, {-1, kDraws}), 1) + mixture.log_marginal(observed);
    return cast(total - std::log(kDraws) - log_z, DType::f32) + model.units.log_jacobian(rows);
  };
}

}  // namespace

std::vector<float> log_densities(const Model& model, const Dataset& data, std::optional<double> sigma) {
  constexpr int64_t kRowsAtOnce = 256;
  const Function of_whole = log_density(model, sigma);
  std::vector<int64_t> whole;
  std::vector<int64_t> gappy;
  for (int64_t index = 0; index < data.size(); ++index)
    (data.has_gaps(index) ? gappy : whole).push_back(index);
  if (gappy.empty()) return mean_over_patches(data, "scoring", of_whole);

  std::vector<float> all(data.size());
  const auto place = [&](std::span<const int64_t> indices, const std::vector<float>& values) {
    for (size_t i = 0; i < indices.size(); ++i) all[indices[i]] = values[i];
  };
  const Function of_gappy = log_marginal(model, sigma);
  if (!whole.empty()) place(whole, mean_over_patches(data.subset(whole), "scoring", of_whole));
  const Progress progress("integrating over gaps", std::ssize(gappy));
  for (int64_t first = 0; first < std::ssize(gappy); first += kRowsAtOnce) {
    const std::span some = std::span(gappy).subspan(first, std::min(kRowsAtOnce, std::ssize(gappy) - first));
    place(some, of_gappy(data.batch(some)).values<float>());
    progress.update(first + std::ssize(some));
  }
  return all;
}

}  // namespace lehr
