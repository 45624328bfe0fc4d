#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

// The model with those parts of its parametrization that only measuring it on its data can give: a multiscale
// energy's gains.
Model calibrated(Model model, const Dataset& data);

}  // namespace lehr
