#include <lehr/models/samplers/hamiltonian.h>

#include <lehr/autodiff/functions.h>

namespace lehr {
namespace {

MarkovKernel hamiltonian_kernel(int64_t leapfrogs) {
  require(leapfrogs >= 1 && leapfrogs <= 100, "`leapfrogs` must be from 1 to 100, not {}", leapfrogs);
  const auto step = [=](const Energy& energy, const ChainState& from, const Tensor& step_size,
                        const Key& key) { return hamiltonian_move(energy, from, step_size, leapfrogs, key); };
  return {step, best_acceptance(leapfrogs)};
}

}  // namespace

ChainState hamiltonian_move(const Energy& energy, const ChainState& from, const Tensor& step_size,
                            int64_t leapfrogs, const Key& key) {
  const auto kinetic = [](const Tensor& p) { return squared_norm(p, feature_axes(p)) / 2; };
  // A path of fixed length can keep returning to where it began.
  const Tensor jitter = 0.5 + uniform({from.x.size(0)}, key.fold(0), from.x.dtype());
  const Tensor h = per_example(step_size * jitter, from.x);
  const Tensor first_momentum = normal_like(from.x, key.fold(1));

  ChainState to = from;
  Tensor momentum = first_momentum;
  for (int64_t leap = 0; leap < leapfrogs; ++leap) {
    momentum = momentum - h / 2 * to.gradient;
    to = ChainState::at(energy, to.x + h * momentum);
    momentum = momentum - h / 2 * to.gradient;
  }
  return metropolis(from, to, (from.energy - to.energy) + (kinetic(first_momentum) - kinetic(momentum)),
                    key.fold(2));
}

Chains hamiltonian(const Bridge& bridge, Tensor start, int64_t steps, int64_t leapfrogs, const Key& key,
                   const OnProgress& on_progress) {
  return run_markov_chains(hamiltonian_kernel(leapfrogs), bridge, std::move(start), steps, key, on_progress);
}

SamplerKind hmc_sampler() {
  const Option leapfrogs{"leapfrogs", 10, "Leapfrog steps in a step of hmc"};
  SamplerKind kind = markov_sampler("hmc", "Hamiltonian Monte Carlo", [=](const Settings& options) {
    return hamiltonian_kernel(leapfrogs.in<int64_t>(options));
  });
  kind.steps = 250;
  kind.gradients_in_a_step = leapfrogs.in<int64_t>({});
  kind.options = {leapfrogs};
  return kind;
}

SamplerKind mala_sampler() {
  return markov_sampler("mala", "Langevin proposals with a Metropolis test",
                        [](const Settings&) { return hamiltonian_kernel(1); });
}

}  // namespace lehr
