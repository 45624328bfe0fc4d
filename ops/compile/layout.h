#pragma once

#include <lehr/ops/shape.h>

#include <vector>

namespace lehr {

// A walk over several arrays at once, on as few axes as their strides allow. There is at least one axis.
struct Layout {
  Layout(const Shape& full, const std::vector<Strides>& full_strides) : strides(full_strides.size()) {
    for (int axis = 0; axis < full.rank(); ++axis) {
      if (full[axis] == 1) continue;
      bool continues = shape.rank() > 0;
      for (size_t k = 0; continues && k < strides.size(); ++k) {
        continues = strides[k][-1] == full_strides[k][axis] * full[axis];
      }
      if (!continues) add_axis();
      shape[-1] *= full[axis];
      for (size_t k = 0; k < strides.size(); ++k) strides[k][-1] = full_strides[k][axis];
    }
    if (shape.rank() == 0) add_axis();
  }

  void add_axis() {
    shape.push_back(1);
    for (Strides& array : strides) array.push_back(1);
  }

  Shape shape;
  std::vector<Strides> strides;
};

}  // namespace lehr
