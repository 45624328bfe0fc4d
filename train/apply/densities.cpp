#include <lehr/train/apply/densities.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/gaps/filling.h>
#include <lehr/models/inference/density.h>
#include <lehr/train/apply/piecewise.h>

#include <cmath>

namespace lehr {

std::vector<float> log_densities(const Model& model, const Dataset& data, std::optional<double> sigma) {
  constexpr int64_t kDraws = 16;
  const Function of_whole = compile(log_density(model, sigma));
  if (data.is_images() || data.complete().size() == data.size())
    return mean_over_patches(data, "scoring", of_whole);
  require(model.mixture.defined(), "this model cannot integrate over missing values: train it again");

  // Importance sampling: p(observed) is the mean of p(row)/q(hidden | observed) over the mixture's draws.
  const double level = density_level(model, sigma);
  const double log_z = *known_log_z(model, sigma);
  const Function energy =
      compile([at_level = model.confined_energy().at_noise(level)](const Tensor& z) { return at_level(z); });
  const auto compute = [&](const Tensor& rows, const std::vector<int64_t>& owners) {
    const Tensor observed = model.units.encode(rows);
    const Tensor responsibilities = model.mixture.responsibilities(observed);
    Tensors log_weights;
    for (int64_t draw = 0; draw < kDraws; ++draw) {
      const Tensor filled =
          draws_from(model.mixture, observed, responsibilities, 1, Key(owners[0]).fold(draw));
      log_weights.push_back(-cast(energy(filled), DType::f64) -
                            model.mixture.log_conditional(observed, filled));
    }
    const Tensor marginal = cast(logsumexp(stack(log_weights, 1), 1), DType::f32) - std::log(kDraws);
    return Tensors{marginal - log_z + model.units.log_jacobian(rows)};
  };
  std::vector<float> all;
  Piecewise{.job = "scoring",
            .compute = compute,
            .on_piece = [&](Pieces&, int64_t, const auto& results) { all.push_back(results[0][0]); }}
      .run(data);
  return all;
}

}  // namespace lehr
