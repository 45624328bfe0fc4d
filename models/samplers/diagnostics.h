#pragma once

#include <lehr/ops/tensor.h>

namespace lehr {

// The effective sample size of Markov chains, as a share of their draws: the least over several quantities.
// Each step gives [chains, quantities]. Chains that stay apart from each other count for one draw each.
double effective_share(const Tensors& steps);

// What that is measured on: the energy and the first few values of the first few chains.
Tensor watched_quantities(const Tensor& x, const Tensor& energy);

struct ChainReport {
  double acceptance = 0;
  double step_size = 0;  // the mean over chains
  int64_t draws = 0;     // of all chains together, since the step sizes were fixed
  double effective_draws = 0;
};

}  // namespace lehr
