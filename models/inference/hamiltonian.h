#pragma once

// Hamiltonian Monte Carlo (Neal). With a single leapfrog step it is MALA, the Metropolis-adjusted Langevin
// algorithm.

#include <lehr/autodiff/random.h>
#include <lehr/models/energy.h>
#include <lehr/models/inference/chains.h>

namespace lehr {

// A batch of chains, with what a move needs to know of where they are.
struct ChainState {
  Tensor x;
  Tensor energy;
  Tensor slope;
  Tensor acceptance;  // the chance that each chain's last proposal had

  static ChainState at(const Energy& energy, const Tensor& x);
};

// One proposal for each chain, accepted or not. `step_size` is for each chain or for all.
ChainState hamiltonian_move(const Energy& energy, const ChainState& from, const Tensor& step_size,
                            int leapfrogs, const Key& key);

// A step size nudged towards the acceptance rate that is best in many dimensions.
Tensor adapted_step_size(const Tensor& step_size, const Tensor& acceptance, int leapfrogs,
                         const Tensor& gain);

// The energy at each position from 0, where chains start, to 1, which is to be sampled.
using Bridge = std::function<Energy(const Tensor& position)>;

struct ChainReport {
  double acceptance = 0;
  double step_size = 0;  // the mean over chains
  int64_t draws = 0;     // of all chains together, since the step sizes were fixed
  double effective_draws = 0;
};

struct Chains {
  Tensor x;
  ChainReport report;
};

// Two fifths of the steps cross the bridge and one more settles the step sizes, which each chain adapts for
// itself. Then they are fixed, and the rest are exact Markov chain steps, on which the report is made.
Chains hamiltonian(const Bridge& bridge, Tensor start, int64_t steps, int leapfrogs, const Key& key,
                   const OnProgress& on_progress = {});

}  // namespace lehr
