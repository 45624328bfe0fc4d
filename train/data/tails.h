#pragma once

#include <lehr/models/feature.h>

#include <span>

namespace lehr {

// Beyond these, a few cells are so far from all the others, once warped, that they are gross errors.
Interval fences(std::span<const double> values, const Warp& warp = {});

// The identity, unless a tail is heavy and a warp makes the values clearly more Gaussian. They lie on a grid
// of this step, if it is not 0.
Warp taming_warp(std::span<const double> values, double step);

}  // namespace lehr
