// Which sampler suits which model, and how each is started and ended.

#include <lehr/models/inference/sample.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/models/inference/langevin.h>
#include <lehr/models/inference/noise_annealing.h>
#include <lehr/models/named.h>

#include <cmath>
#include <numeric>

namespace lehr {
namespace {

// A multiscale energy finds the level by itself, and its gradient is (σ/σ₀)² times that of the density there.
Energy told_the_level(const Target& target) {
  if (target.model.takes_noise()) return target.energy;
  return [blind = target.energy](const Tensor& x, const Condition& given) {
    return square(kSigma0 / given.sigma) * blind(x, given);
  };
}

std::vector<double> levels_of(const Model& model, const Sampling& sampling) {
  return noise_schedule(model.most_sigma(), model.least_sigma(), *sampling.steps);
}

// A Gaussian with the data's mean and deviation, under noise of level σ.
Tensor spread_like_data(const Target& target, const Tensor& noise, double sigma = 0) {
  const Architecture& data = target.model.architecture;
  return data.mean + std::hypot(data.deviation, sigma / std::sqrt(target.strength)) * noise;
}

// Takes away the noise that is part of a blind model's density.
Tensor last_jump(const Target& target, const Tensor& x, int64_t step) {
  const Model& model = target.model;
  if (model.calibrated) return x;
  const double sigma = model.usual_sigma();
  const Energy energy = (target.energy / target.strength).at_noise(0.0);
  Tensor jumped = compile([&](const Tensor& y) { return denoising_jump(energy, y, sigma); })(x);
  check_bounded(jumped, step);
  return jumped;
}

Samples by_langevin(const Target& target, const Tensor& noise, const Key& key, const Sampling& sampling) {
  const Model& model = target.model;
  const double shorten = 1 / std::sqrt(std::max(1.0, target.strength));
  std::vector<double> temperatures = annealing_schedule(*sampling.steps);
  if (model.calibrated) {
    for (double& temperature : temperatures) temperature = std::clamp(temperature / 10, 1.0, 4.0);
    return {langevin(target.energy, spread_like_data(target, noise),
                     shorten * model.architecture.deviation / 10, temperatures, key, sampling.on_progress)};
  }
  // Chains stay within the noise that the model has seen: at temperature T they spread by σ₀√T.
  const double widest = std::min(1.0, model.highest_sigma.value_or(1));
  for (double& temperature : temperatures) temperature = std::min(temperature, std::pow(widest / kSigma0, 2));
  // The schedule is made for an energy on the scale of σ₀.
  const Energy energy = std::pow(model.usual_sigma() / kSigma0, 2) * target.energy;
  const Tensor start = (model.units.unit_range ? 0.5 : 0) + widest * noise;
  const Tensor cooled =
      langevin(energy, start, shorten * kLangevinStepSize, temperatures, key, sampling.on_progress);
  return {last_jump(target, cooled, *sampling.steps)};
}

Samples by_noise_langevin(const Target& target, const Tensor& noise, const Key& key,
                          const Sampling& sampling) {
  const Model& model = target.model;
  return {noise_langevin(told_the_level(target), spread_like_data(target, noise, model.most_sigma()),
                         levels_of(model, sampling), key, target.strength, sampling.on_progress)};
}

// The flow never forgets its start, and even the strongest noise does not hide an image's overall shape. So
// the start settles first, for long enough if all the data's variance lay along one direction.
Samples by_heun(const Target& target, const Tensor& noise, const Key& key, const Sampling& sampling) {
  const Model& model = target.model;
  const Energy energy = told_the_level(target);
  const double sigma = model.most_sigma();
  const double widest = static_cast<double>(noise.shape().without(0).product()) *
                        std::pow(model.architecture.deviation / sigma, 2);
  const auto steps =
      static_cast<int64_t>(std::min(std::round(2 + 2 * widest), static_cast<double>(*sampling.steps)));
  const Tensor start = settle(energy, spread_like_data(target, noise, sigma), sigma, steps, key);
  return {heun(energy, start, levels_of(model, sampling), sampling.on_progress)};
}

// From a Gaussian like the data to the energy, as that cools from T = 100.
Bridge bridge_to(const Target& target) {
  const Architecture& data = target.model.architecture;
  return [&](const Tensor& position) -> Energy {
    return [&, share = pow(100, position - 1)](const Tensor& x) {
      const Tensor away = (x - data.mean) / data.deviation;
      return share * target.energy(x) + (1 - share) / 2 * squared_norm(away, feature_axes(x));
    };
  };
}

// A network's energy can be trusted only near data with noise of its level. So Langevin steps bring the
// chains down to one level, where they run, and take them on from there.
Samples by_hmc_at_one_level(const Target& target, const Tensor& noise, const Key& key,
                            const Sampling& sampling) {
  constexpr int64_t kStepsDown = 200;
  constexpr int64_t kLastSteps = 40;
  const Model& model = target.model;
  const double sigma = model.usual_sigma();
  const auto descend = [&](const Tensor& x, double from, double to, int64_t steps, const Key& own) {
    return noise_langevin(target.energy, x, noise_schedule(from, to, steps), own, target.strength);
  };
  const Tensor near = descend(spread_like_data(target, noise, model.most_sigma()), model.most_sigma(), sigma,
                              kStepsDown, key.fold(0));
  const Tensor start = near + sigma / std::sqrt(target.strength) * normal_like(near, key.fold(1));
  const Chains chains = hamiltonian([&](const Tensor&) { return target.energy.at_noise(sigma); }, start,
                                    *sampling.steps, sampling.leapfrogs, key.fold(2), sampling.on_progress);
  return {descend(chains.x, sigma, model.least_sigma(), kLastSteps, key.fold(3)), chains.report};
}

Samples by_hmc(const Target& target, const Tensor& noise, const Key& key, const Sampling& sampling) {
  if (target.model.takes_noise()) return by_hmc_at_one_level(target, noise, key, sampling);
  const Chains chains = hamiltonian(bridge_to(target), spread_like_data(target, noise), *sampling.steps,
                                    sampling.leapfrogs, key, sampling.on_progress);
  return {last_jump(target, chains.x, *sampling.steps), chains.report};
}

Samples by_mala(const Target& target, const Tensor& noise, const Key& key, const Sampling& sampling) {
  return by_hmc(target, noise, key, {"hmc", sampling.steps, 1, sampling.on_progress});
}

constexpr SamplerKind kSamplers[] = {
    {"langevin", "Langevin dynamics, annealed over temperature", kAnnealingSteps, 1, by_langevin},
    {"noise-langevin", "Langevin dynamics, annealed over noise level", 200, 1, by_noise_langevin},
    {"heun", "Heun's method for the flow from noise to data", 18, 2, by_heun},
    {"mala", "Langevin proposals with a Metropolis test", 2000, 1, by_mala},
    {"hmc", "Hamiltonian Monte Carlo", 250, 10, by_hmc},
};

Tensor draw_classes(const std::vector<double>& shares, int64_t count, const Key& key) {
  std::vector<double> bounds;
  std::partial_sum(shares.begin(), shares.end() - 1, std::back_inserter(bounds));
  return cast(sum(cast(uniform({count, 1}, key) > tensor(bounds), DType::f32), 1), DType::i64);
}

// Why a sampler makes no sense for the target, or nothing if it does.
std::string objection_to(const std::string& sampler, const Target& target) {
  const Model& model = target.model;
  const bool finds_the_level =
      model.is_multiscale() && model.least_sigma() < model.most_sigma() && !target.is_product;
  if ((sampler == "heun" || sampler == "noise-langevin") && !model.takes_noise() && !finds_the_level) {
    return "needs a noise-conditioned model, or a single one that mdsm trained over a range of noise: use "
           "langevin, mala or hmc";
  }
  if (sampler == "langevin" && model.takes_noise())
    return fmt::format("anneals over temperature, but this {} is noise-conditioned: use noise-langevin",
                       model.architecture.name);
  if (sampler == "heun" && target.is_altered())
    return "follows the noise of one model at temperature 1: use noise-langevin or hmc";
  return "";
}

std::string default_sampler(const Target& target) {
  const Model& model = target.model;
  if (!model.sampler.empty() && objection_to(model.sampler, target).empty()) return model.sampler;
  if (model.takes_noise()) return target.is_altered() ? "noise-langevin" : "heun";
  return model.calibrated ? "hmc" : "langevin";
}

}  // namespace

std::span<const SamplerKind> samplers() { return kSamplers; }

const SamplerKind& find_sampler(const std::string& name) { return find_named(kSamplers, "sampler", name); }

Sampling resolved(const Target& target, Sampling sampling) {
  constexpr int64_t kMostSteps = 100'000'000;
  if (sampling.sampler.empty()) sampling.sampler = default_sampler(target);
  const std::string& name = sampling.sampler;
  sampling.steps = sampling.steps.value_or(find_sampler(name).steps);
  require(*sampling.steps >= 0 && *sampling.steps <= kMostSteps,
          "the number of steps must be from 0 to {}, not {}", kMostSteps, *sampling.steps);
  const std::string objection = objection_to(name, target);
  require(objection.empty(), "the sampler {} {}", name, objection);
  return sampling;
}

Samples sample_encoded(const Target& target, const Shape& batch, const Key& key, const Sampling& sampling) {
  const Sampling settled = resolved(target, sampling);
  const Variables& weights = target.model.parameters.variables();
  const Tensor noise = normal(batch, key.fold(0), weights.empty() ? DType::f32 : weights[0].spec().dtype);
  return find_sampler(settled.sampler).run(target, noise, key.fold(1), settled);
}

Samples draw_samples(const Target& target, int64_t count, const Key& key, const Sampling& sampling) {
  Target chosen = target;
  // A class that the target has fixed already stays as it is.
  if (!target.is_product && !target.model.class_shares.empty())
    chosen.energy = target.energy.of_class(draw_classes(target.model.class_shares, count, key.fold(2)));
  Samples samples =
      sample_encoded(chosen, target.model.architecture.example.inserted(0, count), key, sampling);
  samples.values = target.model.units.decode(samples.values);
  return samples;
}

Tensor sample(const Model& model, int64_t count, const Key& key, std::optional<int64_t> steps,
              const OnProgress& on_progress) {
  return draw_samples(model, count, key, {.steps = steps, .on_progress = on_progress}).values;
}

}  // namespace lehr
