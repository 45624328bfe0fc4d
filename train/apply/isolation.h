#pragma once

#include <lehr/models/inference/neighbours.h>
#include <lehr/models/units.h>

namespace lehr {

// How far rows lie from their nearest neighbours among ordinary ones. All are in the user's units, and have
// no gaps. A row is never its own neighbour.
class Isolation {
 public:
  // `contaminated` says that there are outliers among the ordinary rows. They come in groups and would vouch
  // for each other, so many neighbours count then.
  Isolation(const Units& units, const Tensor& ordinary, bool contaminated);

  std::vector<float> operator()(const Tensor& rows) const;

 private:
  Tensor placed(const Tensor& rows) const;

  Units linear_;
  Tensor scale_;
  int64_t neighbours_;
  std::optional<NeighbourSearch> search_;
  std::vector<double> sparseness_;  // round each ordinary row
};

}  // namespace lehr
