#pragma once

#include <lehr/ops/compile/schedule.h>

namespace lehr {

struct View {
  Strides strides;
  int64_t first = 0;
};

// A copy of `shape` elements from a view of one input to a view of the output.
struct Move {
  int input = 0;
  Shape shape;
  View from;
  View to;
};

// What a transpose, slice, pad or concat does. A pad also zeroes its output first.
std::vector<Move> moves_of(const Group& group);

}  // namespace lehr
