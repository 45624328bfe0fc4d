#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

// As training sees them. They are spread evenly through the data, and repeated if it is small.
Tensor encoded_examples(const Model& model, const Dataset& data, int64_t count);

// The model with those parts of its parametrization that only measuring it on its data can give: a multiscale
// energy's gains.
Model calibrated(Model model, const Dataset& data);

}  // namespace lehr
