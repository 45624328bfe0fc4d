#pragma once

#include <lehr/train/objectives/objective.h>

namespace lehr {

// Dual score matching (Guth, Kadkhodaie and Simoncelli): ncdsm, and a second term that matches ∂E/∂log σ.
// That ties the levels together, and so fixes the weights of modes that lie apart. E need only be right up to
// a constant for each level, whose derivative `state` tracks as "drift".
Objective dual(const Parameters& state, const NoiseLevels& levels, double deviation = 1);

ObjectiveKind dual_objective();

}  // namespace lehr
