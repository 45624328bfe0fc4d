#pragma once

#include <lehr/models/layers/linear.h>
#include <lehr/models/options.h>

namespace lehr {

// Turns features h into one energy each: "linear" is a·h, and "quadratic" (a·h)(b·h) + c·h², all with biases.
class EnergyHead {
 public:
  EnergyHead(const Parameters& parameters, int64_t features, const std::string& kind);

  Tensor operator()(const Tensor& features) const;

 private:
  std::vector<Linear> terms_;
};

// For an energy that lets its users choose the kind.
const Option& head_option();

}  // namespace lehr
