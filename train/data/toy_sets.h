#pragma once

#include <lehr/train/data/collection.h>

namespace lehr {

struct ToySet {
  // A point before noise, and its class, from two numbers that are uniform in [0, 1).
  struct Point {
    double x;
    double y;
    int label;
  };

  std::string_view name;
  std::string_view summary;
  Point (*place)(double along, double choice);

  // The same 10,000 labelled points every time.
  Collection generate() const;
};

std::span<const ToySet> toy_sets();

}  // namespace lehr
