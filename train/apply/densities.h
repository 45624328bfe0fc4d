#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

// log p of each example, in nats and in the data's own units. A row with gaps gets that of the cells that it
// has, and an image of several patches the mean of theirs.
std::vector<float> log_densities(const Model& model, const Dataset& data,
                                 std::optional<double> sigma = std::nullopt);

}  // namespace lehr
