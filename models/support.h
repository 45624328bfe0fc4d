#pragma once

#include <lehr/models/architecture.h>
#include <lehr/models/energy.h>

namespace lehr {

// The box that held the training data, as the energy sees it: bounds for each column, or one pair for all
// values. It is empty if that is not known.
struct Support {
  std::vector<double> lowest;
  std::vector<double> highest;

  bool is_known() const { return !lowest.empty(); }
  // The points at positions from 0 to 1 along each side.
  Tensor at(const Tensor& positions) const;
  // Grows to hold one more example.
  void include(std::span<const float> values, bool by_column);
};

// Far from its data a network's energy is arbitrary, and may fall for ever. This one is the same within
// the box, widened by what noise can add. Outside, it goes on from the nearest point of that as a Gaussian
// with the data's moments does, so it is a density. The noise is the level that the energy is told, or
// `sigma` if it takes none.
Energy confined(const Energy& energy, const Support& support, const Architecture& architecture, double sigma);

}  // namespace lehr
