#include <lehr/models/inference/outliers.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/denoise.h>

#include <set>

namespace lehr {
namespace {

bool takes_images(const Model& model) { return model.architecture.example.rank() == 3; }

// In standard deviations of the data. Under weaker noise, the gaps between a table's rows look strange, and
// any simple image looks ordinary.
std::set<double> levels_for(const Model& model) {
  std::set<double> levels;
  for (const double level :
       takes_images(model) ? std::vector{2.8, 4.0} : std::vector{1.0, 1.4, 2.0, 2.8, 4.0}) {
    const double sigma = level * model.architecture.deviation;
    levels.insert(training_noise(model.parametrization).clamp(sigma));
  }
  return levels;
}

Tensor mean_square(const Tensor& batch) { return mean(square(batch), feature_axes(batch)); }

Tensor mean_over(const std::set<double>& levels, const std::function<Tensor(double)>& score) {
  Tensors scores;
  for (const double sigma : levels) scores.push_back(score(sigma));
  return mean(stack(scores, 1), 1);
}

Tensor gradient_score(const Model& model, const Tensor& x) {
  return mean_over(model.architecture.noise_input ? levels_for(model) : std::set{kSigma0}, [&](double sigma) {
    return mean_square(sigma * model.energy.at_noise(sigma).gradient(x));
  });
}

Tensor denoising_score(const Model& model, const Tensor& x) {
  int64_t draws = 0;
  return mean_over(levels_for(model), [&](double sigma) {
    // All examples get the same noise, so a score does not depend on the batch.
    const Tensor noise = sigma * normal(x.shape().with(0, 1), Key(draws++), x.dtype());
    const auto error = [&](const Tensor& noisy) {
      const Tensor level =
          full({}, assumed_noise(model.parametrization).value_or(sigma), x.dtype(), x.device());
      return mean_square((denoise_encoded(model, noisy, level) - x) / sigma);
    };
    return (error(x + noise) + error(x - noise)) / 2;
  });
}

const char* default_score(const Model& model) {
  if (density_noise(model.parametrization) == 0) return "energy";
  return takes_images(model) && assumed_noise(model.parametrization) ? "denoising" : "gradient";
}

}  // namespace

Function outlier_score(const Model& model, const std::string& name) {
  if (name.empty()) return outlier_score(model, default_score(model));
  if (name == "energy") return [&](const Tensor& x) { return model(x); };
  require(name == "gradient" || name == "denoising",
          "unknown score '{}': choose gradient, denoising or energy", name);
  if (name == "denoising") level_to_denoise(model, std::nullopt);
  return [&, score = name == "denoising" ? denoising_score : gradient_score](const Tensor& x) {
    model.check_batch(x.shape());
    return score(model, model.units.encode(x));
  };
}

}  // namespace lehr
