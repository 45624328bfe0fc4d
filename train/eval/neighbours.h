#pragma once

#include <lehr/models/inference/neighbours.h>
#include <lehr/train/data/dataset.h>

namespace lehr {

// For each of a batch of examples, the nearest one in the data. Distances are root mean square differences,
// in encoded units.
std::vector<Neighbour> nearest_neighbours(const Tensor& examples, const Dataset& data, const Units& units);

// The examples that are closest to their neighbours, each above its neighbour.
Tensor neighbours_picture(const Tensor& images, const std::vector<Neighbour>& neighbours,
                          const Dataset& data);

}  // namespace lehr
