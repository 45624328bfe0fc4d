#include <lehr/models/inference/outliers.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/denoise.h>

#include <set>

namespace lehr {
namespace {

bool takes_images(const Model& model) { return model.architecture.example.rank() == 3; }

// In deviations of the data. Under weaker noise, the gaps between a table's rows look strange, and any simple
// image looks ordinary.
std::set<double> levels_for(const Model& model) {
  std::set<double> levels;
  for (const double level :
       takes_images(model) ? std::vector{2.8, 4.0} : std::vector{1.0, 1.4, 2.0, 2.8, 4.0}) {
    const double sigma = level * model.architecture.deviation;
    levels.insert(std::max(model.least_sigma(), std::min(sigma, model.most_sigma())));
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
  if (!model.takes_noise()) return mean_square(kSigma0 * model.energy.gradient(x));
  return mean_over(levels_for(model), [&](double sigma) {
    return mean_square(sigma * model.energy.at_noise(sigma).gradient(x));
  });
}

Tensor denoising_score(const Model& model, const Tensor& x) {
  int64_t draws = 0;
  return mean_over(levels_for(model), [&](double sigma) {
    // All examples get the same noise, so a score does not depend on the batch.
    const Tensor noise = sigma * normal(x.shape().with(0, 1), Key(draws++), x.dtype());
    const auto error = [&](const Tensor& noisy) {
      const double level = model.takes_noise() ? sigma : model.usual_sigma();
      return mean_square((denoising_jump(model.energy.at_noise(sigma), noisy, level) - x) / sigma);
    };
    return (error(x + noise) + error(x - noise)) / 2;
  });
}

}  // namespace

Function outlier_score(const Model& model, const std::string& name) {
  if (name.empty()) {
    const bool blind_on_images = takes_images(model) && !model.takes_noise();
    return outlier_score(model, model.calibrated ? "energy" : blind_on_images ? "denoising" : "gradient");
  }
  if (name == "energy") return [&](const Tensor& x) { return model(x); };
  require(name == "gradient" || name == "denoising",
          "unknown score '{}': choose gradient, denoising or energy", name);
  if (name == "denoising") check_can_denoise(model);
  return [&, score = name == "denoising" ? denoising_score : gradient_score](const Tensor& x) {
    model.check_batch(x.shape());
    return score(model, model.units.encode(x));
  };
}

}  // namespace lehr
