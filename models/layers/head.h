#pragma once

#include <lehr/models/layers/linear.h>

namespace lehr {

// Turns features h into one energy each: "linear" is a·h, and "quadratic" (a·h)(b·h) + c·h², all with biases.
class EnergyHead {
 public:
  EnergyHead(const Parameters& parameters, int64_t features, const std::string& kind);

  Tensor operator()(const Tensor& features) const;

 private:
  std::vector<Linear> terms_;
};

}  // namespace lehr
