#pragma once

#include <lehr/ops/tensor.h>

namespace lehr {

// The effective sample size of Markov chains, as a share of their draws: the least over several quantities.
// Each step gives [chains, quantities]. Chains that stay apart from each other count for one draw each.
double effective_share(const Tensors& steps);

}  // namespace lehr
