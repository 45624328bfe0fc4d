#pragma once

#include <lehr/ops/shape.h>

#include <random>
#include <vector>

namespace lehr {

// In [0, 1). Not <random>'s distribution, whose results differ between standard libraries.
inline double next_uniform(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

// An endless run of epochs, each in its own random order. Any step's examples follow from the seed alone, so
// a resumed run needs no saved position.
class Shuffle {
 public:
  Shuffle(int64_t examples, int64_t batch, std::uint64_t seed);

  const std::vector<int64_t>& indices(int64_t step);

 private:
  void start_epoch(int64_t epoch);

  std::uint64_t seed_;
  int64_t epoch_ = -1;
  std::vector<int64_t> order_;
  std::vector<int64_t> batch_;
};

}  // namespace lehr
