#pragma once

#include <lehr/train/objectives/objective.h>

namespace lehr {

// The levels of the noise that an objective shows its energy, to within a few per cent.
NoiseRange noise_added_by(const Objective& objective, const Shape& example);

}  // namespace lehr
