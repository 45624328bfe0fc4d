#pragma once

#include <lehr/train/optim/optimizer.h>

namespace lehr {

// Stochastic gradient descent with Polyak's momentum: v ← momentum·v + g, and w ← w − rate·v.
struct Sgd : Optimizer {
  explicit Sgd(const Parameters& parameters, double momentum = 0.9, const OptimizerOptions& options = {});
};

}  // namespace lehr
