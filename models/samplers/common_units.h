#pragma once

#include <lehr/models/units.h>

namespace lehr {

// Units in which neither expert is stiffer than in its own, so that the samplers' steps suit both. Refuses a
// column whose two encodings differ by more than an affine map.
Units narrowest(Units units, const Units& other);

// From rows in the encoding of `common`, which `narrowest` made, to the same rows in one expert's.
struct Recoding {
  Recoding(const Units& common, const Units& own);

  Tensor operator()(const Tensor& z) const;

  std::vector<double> gains;
  std::vector<double> offsets;
  double largest_gain = 0;  // among the columns that vary, or 1
};

}  // namespace lehr
