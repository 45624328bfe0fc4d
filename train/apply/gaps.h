#pragma once

// As in models/inference/impute.h, for a whole dataset. One without gaps comes back as it is.

#include <lehr/models/inference/impute.h>
#include <lehr/train/data/dataset.h>

namespace lehr {

Dataset with_gaps_filled(const Model& model, const Dataset& data);
Dataset with_gaps_drawn(const Model& model, const Dataset& data, const Key& key);

}  // namespace lehr
