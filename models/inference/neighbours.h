#pragma once

#include <lehr/autodiff/compile.h>

namespace lehr {

struct Neighbour {
  int64_t index = 0;
  double distance = 0;
};

// Exact nearest neighbours among fixed rows, [R, D], by Euclidean distance.
class NeighbourSearch {
 public:
  explicit NeighbourSearch(const Tensor& rows);

  // For each of [N, D] queries, the `count` nearest in order, or all the rows if they are fewer.
  std::vector<std::vector<Neighbour>> operator()(const Tensor& queries, int64_t count) const;

 private:
  Tensor rows_;
  std::vector<float> values_;
  CompiledFunction<Tensor(const Tensor&)> nearness_;
};

}  // namespace lehr
