#pragma once

// Hamiltonian Monte Carlo (Neal). With a single leapfrog step it is MALA, the Metropolis-adjusted Langevin
// algorithm.

#include <lehr/models/samplers/markov_chain.h>

namespace lehr {

// One proposal for each chain, accepted or not. `step_size` is for each chain or for all.
ChainState hamiltonian_move(const Energy& energy, const ChainState& from, const Tensor& step_size,
                            int64_t leapfrogs, const Key& key);

// The rate that is best in many dimensions.
inline double best_acceptance(int64_t leapfrogs) { return leapfrogs == 1 ? 0.574 : 0.7; }

// See run_markov_chains.
Chains hamiltonian(const Bridge& bridge, Tensor start, int64_t steps, int64_t leapfrogs, const Key& key,
                   const OnProgress& on_progress = {});

SamplerKind hmc_sampler();
SamplerKind mala_sampler();

}  // namespace lehr
