#pragma once

// Markov chain Monte Carlo (MCMC). A kernel is one pure step; starting, annealing, adapting the step size and
// diagnostics are the same for all.

#include <lehr/autodiff/random.h>
#include <lehr/models/samplers/sampler.h>

namespace lehr {

// A batch of chains, with what a step needs to know of where they are.
struct ChainState {
  Tensor x;
  Tensor energy;
  Tensor gradient;
  Tensor acceptance;  // the chance that each chain's last proposal had

  static ChainState at(const Energy& energy, const Tensor& x);
};

// For each chain, `to` with a chance of exp(log_ratio), and otherwise `from`.
ChainState metropolis(const ChainState& from, const ChainState& to, const Tensor& log_ratio, const Key& key);

struct MarkovKernel {
  // `step_size` has a number for each chain.
  std::function<ChainState(const Energy&, const ChainState& from, const Tensor& step_size, const Key&)> step;
  // The rate that step sizes are adapted towards. Without one they stay as they start.
  std::optional<double> acceptance;
  double step_size = 0.1;
};

// A step size nudged towards an acceptance rate.
Tensor adapted_step_size(const Tensor& step_size, const Tensor& acceptance, double wanted,
                         const Tensor& gain);

// The energy at each position from 0, where chains start, to 1, which is to be sampled.
using Bridge = std::function<Energy(const Tensor& position)>;

struct Chains {
  Tensor x;
  ChainReport report;
};

// Two fifths of the steps cross the bridge and one more settles the step sizes, which each chain adapts for
// itself. Then they are fixed, and the rest are exact Markov chain steps, on which the report is made.
Chains run_markov_chains(const MarkovKernel& kernel, const Bridge& bridge, Tensor start, int64_t steps,
                         const Key& key, const OnProgress& on_progress = {});

// Brings chains to any target's density, runs them there, and takes away the noise that it holds. The kernel
// is made from the sampler's options.
SamplerKind markov_sampler(std::string name, std::string summary,
                           std::function<MarkovKernel(const Settings&)> make_kernel);

}  // namespace lehr
