#include <lehr/models/samplers/markov_chain.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/gaps/filling.h>
#include <lehr/models/samplers/noise_annealing.h>

#include <cmath>

namespace lehr {
namespace {

// From a Gaussian like the data to the density, as that cools from T = 100.
Bridge tempering(const Target& target) {
  const Architecture& data = target.model.architecture;
  return [&](const Tensor& position) -> Energy {
    return [&, share = pow(100, position - 1)](const Tensor& x) {
      const Tensor away = (x - data.mean) / data.deviation;
      return share * target.density(x) + (1 - share) / 2 * squared_norm(away, feature_axes(x));
    };
  };
}

Samples from_a_gaussian(const MarkovKernel& kernel, const Target& target, const Tensor& noise, const Key& key,
                        const Sampling& sampling) {
  const Chains chains = run_markov_chains(kernel, tempering(target), target.gaussian_start(noise),
                                          *sampling.steps, key, sampling.on_progress);
  return {target.without_noise(target.density, chains.x, target.noise, key.fold(-1)), chains.report};
}

Samples from_the_mixture(const MarkovKernel& kernel, const Target& target, const Tensor& noise,
                         const Key& key, const Sampling& sampling) {
  const GaussianMixture& mixture = target.model.mixture;
  const Tensor unknown = full(noise.shape(), NAN);
  const Tensor drawn = draws_from(mixture, unknown, mixture.responsibilities(unknown), 1, key.fold(0));
  const Chains chains = run_markov_chains(
      kernel, [&](const Tensor&) { return target.density; },
      cast(drawn, noise.dtype()) + target.noise * noise, *sampling.steps, key.fold(1), sampling.on_progress);
  return {target.without_noise(target.density, chains.x, target.noise, key.fold(-1)), chains.report};
}

// A network's energy can be trusted only near data with noise of its level. So Langevin steps bring the
// chains down to the density's level, where they run, and take them on from there.
Samples from_strong_noise(const MarkovKernel& kernel, const Target& target, const Tensor& noise,
                          const Key& key, const Sampling& sampling) {
  constexpr int64_t kStepsDown = 200;
  constexpr int64_t kLastSteps = 40;
  const auto [lowest, highest] = target.trained;
  const double sigma = target.trained.clamp(target.noise * std::sqrt(target.strength));
  const Tensor start =
      noise_langevin(*target.at_any_level, target.gaussian_start(noise, highest),
                     noise_schedule(highest, sigma, kStepsDown), key.fold(0), target.strength, {}, sigma);
  const Chains chains = run_markov_chains(
      kernel, [&](const Tensor&) { return target.density; }, start, *sampling.steps, key.fold(2),
      sampling.on_progress);
  return {langevin_to_data(target, chains.x, noise_schedule(sigma, lowest, kLastSteps), key.fold(3)),
          chains.report};
}

}  // namespace

ChainState ChainState::at(const Energy& energy, const Tensor& x) {
  const auto [value, gradient] = energy.with_gradient(x);
  return {x, value, gradient, ones_like(value)};
}

ChainState metropolis(const ChainState& from, const ChainState& to, const Tensor& log_ratio, const Key& key) {
  const Tensor chance = where(is_finite(log_ratio), exp(minimum(log_ratio, 0)), 0);
  const Tensor accepted = uniform(chance.shape(), key, chance.dtype()) < chance;
  const auto choose = [&](const Tensor& a, const Tensor& b) { return where(per_example(accepted, a), a, b); };
  return {choose(to.x, from.x), choose(to.energy, from.energy), choose(to.gradient, from.gradient), chance};
}

Tensor adapted_step_size(const Tensor& step_size, const Tensor& acceptance, double wanted,
                         const Tensor& gain) {
  return step_size * exp(gain * (acceptance - wanted));
}

Chains run_markov_chains(const MarkovKernel& kernel, const Bridge& bridge, Tensor start, int64_t steps,
                         const Key& key, const OnProgress& on_progress) {
  constexpr int64_t kMostWatchedSteps = 2000;
  require(steps >= 1, "there must be at least 1 step, not {}", steps);
  const int64_t crossing = 2 * steps / 5;
  const int64_t adapting = 3 * steps / 5;
  const Generator generator(key);
  const Variable step_size(full({start.size(0)}, kernel.step_size, start.dtype(), start.device()));
  const Variable energy(zeros_like(step_size));
  const Variable gradient(zeros_like(start));
  const Variable accepted(scalar_beside(start, 0));

  const auto remember = [&](const ChainState& state) {
    energy.assign(state.energy);
    gradient.assign(state.gradient);
  };
  const auto arrive = compile(
      [&](const Tensor& x, const Tensor& position) { remember(ChainState::at(bridge(position), x)); });
  const auto advance = compile([&](const Tensor& x, const Tensor& position, const Tensor& gain) {
    const ChainState next = kernel.step(bridge(position), {x, energy, gradient}, step_size, generator.next());
    remember(next);
    if (kernel.acceptance)
      step_size.assign(adapted_step_size(step_size, next.acceptance, *kernel.acceptance, gain));
    accepted.assign(accepted + where(gain > 0, 0, mean(next.acceptance)));
    return Tensors{next.x, watched_quantities(next.x, next.energy)};
  });

  Tensors trace;
  const auto move = [&](const Tensor& x, int64_t step) {
    const auto settled = static_cast<double>(step - crossing);
    const Tensor position =
        scalar_beside(x, step < crossing ? static_cast<double>(step) / static_cast<double>(crossing) : 1);
    const double gain = step >= adapting ? 0 : 0.5 / (1 + std::max(0.0, settled) / 4);
    if (step <= crossing) arrive(x, position);
    const Tensors results = advance(x, position, scalar_beside(x, gain));
    if (step >= std::max(adapting, steps - kMostWatchedSteps)) trace.push_back(results[1]);
    return results[0];
  };
  const Tensor x = run_chains(std::move(start), steps, move, on_progress);
  const int64_t draws = (steps - adapting) * x.size(0);
  return {x,
          {accepted.value().item() / static_cast<double>(steps - adapting), mean(step_size).item(), draws,
           static_cast<double>(draws) * effective_share(trace)}};
}

SamplerKind markov_sampler(std::string name, std::string summary,
                           std::function<MarkovKernel(const Settings&)> make_kernel) {
  const auto run = [make = std::move(make_kernel)](const Target& target, const Tensor& noise, const Key& key,
                                                   const Sampling& sampling) {
    return (target.starts_from_mixture() ? from_the_mixture
            : target.at_any_level ? from_strong_noise
                                  : from_a_gaussian)(make(sampling.options), target, noise, key, sampling);
  };
  return {std::move(name), std::move(summary), run, 2000};
}

}  // namespace lehr
