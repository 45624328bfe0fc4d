#pragma once

#include <lehr/models/feature.h>
#include <lehr/train/data/canvas.h>

namespace lehr {

// One side of a plot, for the values of a feature.
struct Axis {
  // From 0 at the low end to 1 at the high end.
  double position_of(double value) const;
  double value_at(double position) const;

  // A line with labelled ticks, under the box or to its left.
  void draw_under(Canvas& canvas, const Box& box) const;
  void draw_beside(Canvas& canvas, const Box& box) const;

  Interval range;
  Warp warp;
  double step = 0;  // no ticks are closer
  bool of_dates = false;
  std::string suffix;
};

}  // namespace lehr
