#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

struct Neighbour {
  int64_t index = 0;    // in the data
  double distance = 0;  // the root mean square difference, in encoded units
};

// For each of a batch of examples, the nearest one in the data.
std::vector<Neighbour> nearest_neighbours(const Tensor& examples, const Dataset& data, const Units& units);

// The examples that are closest to their neighbours, each above its neighbour.
Tensor neighbours_picture(const Tensor& images, const std::vector<Neighbour>& neighbours,
                          const Dataset& data);

}  // namespace lehr
