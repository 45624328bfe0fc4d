#include <lehr/models/samplers/registry.h>

#include <lehr/models/named.h>
#include <lehr/models/samplers/hamiltonian.h>
#include <lehr/models/samplers/langevin.h>
#include <lehr/models/samplers/noise_annealing.h>

namespace lehr {
namespace {

std::vector<SamplerKind>& kinds() {
  static std::vector<SamplerKind> all = {langevin_sampler(), noise_langevin_sampler(), heun_sampler(),
                                         mala_sampler(), hmc_sampler()};
  return all;
}

// The model's own if that suits, and otherwise the cheapest that keeps the data's variance. The flow never
// corrects itself, so it is only for an energy that was trained to be told the level.
Sampling default_sampler(const Target& target) {
  const Model& model = target.model;
  std::vector<std::string> choices = {model.sampler};
  if (model.architecture.noise_input) choices.emplace_back("heun");
  if (!target.starts_from_mixture()) choices.emplace_back("noise-langevin");
  for (const std::string& name : choices) {
    const auto kind = std::ranges::find(kinds(), name, &SamplerKind::name);
    if (kind != kinds().end() && kind->objection(target).empty()) return {name};
  }
  // A multiscale energy has the shapes of modes right but not their weights, so its chains stay near their
  // start.
  constexpr int64_t kLocalSteps = 50;
  return target.at_any_level && target.starts_from_mixture() ? Sampling{"mala", kLocalSteps}
                                                             : Sampling{"hmc"};
}

}  // namespace

void register_sampler(SamplerKind kind) { add_named(kinds(), "sampler", std::move(kind)); }

void register_sampler(std::string name, std::string summary, const MarkovKernel& kernel) {
  register_sampler(
      markov_sampler(std::move(name), std::move(summary), [=](const Settings&) { return kernel; }));
}

const std::vector<SamplerKind>& registered_samplers() { return kinds(); }

const SamplerKind& find_sampler(const std::string& name) { return find_named(kinds(), "sampler", name); }

Sampling resolved(const Target& target, Sampling sampling) {
  constexpr int64_t kMostSteps = 100'000'000;
  if (sampling.sampler.empty()) {
    const Sampling chosen = default_sampler(target);
    sampling.sampler = chosen.sampler;
    if (!sampling.steps) sampling.steps = chosen.steps;
  }
  const SamplerKind& kind = find_sampler(sampling.sampler);
  sampling.steps = sampling.steps.value_or(kind.steps);
  require(*sampling.steps >= 1 && *sampling.steps <= kMostSteps, "`steps` must be from 1 to {}, not {}",
          kMostSteps, *sampling.steps);
  const std::string objection = kind.objection(target);
  require(objection.empty(), "the sampler {} {}", kind.name, objection);
  for (const auto& [name, value] : sampling.options) {
    if (!declares(kind.options, name))
      fail("`{}` does not apply: {}", name, whose_option(kinds(), name, kind.name));
  }
  return sampling;
}

}  // namespace lehr
