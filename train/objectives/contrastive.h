#pragma once

#include <lehr/train/objectives/objective.h>

namespace lehr {

// Persistent contrastive divergence (Tieleman): the data's mean energy less that of Markov chains, one for
// each place in the batch. They take `steps` MALA steps on each call, and stay in `state` as "chains", with
// their "step_sizes". They start at the data, and one starts there again if it is stuck, or
// by a small chance. It starts at a random point of the support instead if the energy is lower there, so that
// wells which no chain would reach are filled in too.
Objective pcd(const Parameters& state, const Shape& batch, int64_t steps, const Support& support = {});

ObjectiveKind pcd_objective();

}  // namespace lehr
