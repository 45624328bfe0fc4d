// Which sampler suits which model, and how each is started and ended.

#include <lehr/models/inference/sample.h>

#include <fmt/ranges.h>
#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/models/inference/langevin.h>
#include <lehr/models/inference/noise_annealing.h>

#include <cmath>
#include <numeric>
#include <ranges>

namespace lehr {
namespace {

std::vector<double> levels_of(const Model& model, const Sampling& sampling) {
  return noise_schedule(model.most_sigma(), model.least_sigma(), *sampling.steps);
}

// A Gaussian with the data's mean and deviation, under the model's strongest noise if it takes noise.
Tensor spread_like_data(const Target& target, const Tensor& noise) {
  const Model& model = target.model;
  const double sigma = model.takes_noise() ? model.most_sigma() / std::sqrt(target.strength) : 0;
  return model.architecture.mean + std::hypot(model.architecture.deviation, sigma) * noise;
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
  return {noise_langevin(target.energy, spread_like_data(target, noise), levels_of(target.model, sampling),
                         key, target.strength, sampling.on_progress)};
}

Samples by_heun(const Target& target, const Tensor& noise, const Key&, const Sampling& sampling) {
  return {heun(target.energy, spread_like_data(target, noise), levels_of(target.model, sampling),
               sampling.on_progress)};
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
  const Tensor near =
      descend(spread_like_data(target, noise), model.most_sigma(), sigma, kStepsDown, key.fold(0));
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

const char* default_sampler(const Target& target) {
  if (target.model.takes_noise()) return target.is_altered() ? "noise-langevin" : "heun";
  return target.model.calibrated ? "hmc" : "langevin";
}

}  // namespace

std::span<const SamplerKind> samplers() { return kSamplers; }

const SamplerKind& find_sampler(const std::string& name) {
  const auto* const kind = std::ranges::find(kSamplers, name, &SamplerKind::name);
  require(kind != std::end(kSamplers), "unknown sampler '{}': choose from {}", name,
          fmt::format("{}", fmt::join(kSamplers | std::views::transform(&SamplerKind::name), ", ")));
  return *kind;
}

Sampling resolved(const Target& target, Sampling sampling) {
  constexpr int64_t kMostSteps = 100'000'000;
  if (sampling.sampler.empty()) sampling.sampler = default_sampler(target);
  const std::string& name = sampling.sampler;
  sampling.steps = sampling.steps.value_or(find_sampler(name).steps);
  require(*sampling.steps >= 0 && *sampling.steps <= kMostSteps,
          "the number of steps must be from 0 to {}, not {}", kMostSteps, *sampling.steps);
  const Model& model = target.model;
  require(model.takes_noise() || (name != "heun" && name != "noise-langevin"),
          "the sampler {} needs a noise-conditioned model, which this {} is not: use langevin, mala or hmc",
          name, model.architecture.name);
  require(
      !model.takes_noise() || name != "langevin",
      "the sampler langevin anneals over temperature, but this {} is noise-conditioned: use noise-langevin",
      model.architecture.name);
  require(!target.is_altered() || name != "heun",
          "the sampler heun follows the noise of one model at temperature 1: use noise-langevin or hmc");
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
