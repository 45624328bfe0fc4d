#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

// For a model that dual score matching trained: with log Z measured at each level of noise, and with as much
// of its network's correction to a base density as raises the likelihood of `validation`. Any other model
// comes back as it is.
Model normalised(Model model, const Dataset& training, const std::optional<Dataset>& validation);

}  // namespace lehr
