#pragma once

#include <lehr/models/model.h>

namespace lehr {

struct Expert {
  Model model;
  double weight = 1;
};

// What a sampler draws from: one model, or the product of several, each raised to its weight.
struct Target {
  Target(Model only) : Target({{std::move(only)}}, "") {}
  // `label` names a class for the experts that have classes, unless it is empty.
  Target(const std::vector<Expert>& experts, const std::string& label, double temperature = 1);

  // Whether it is more than one model's own density.
  bool is_altered() const { return is_product || strength != 1; }

  Model model;          // the first expert, whose noise levels hold for all, in the narrowest units of any
  Energy energy;        // of examples in its encoding
  double strength = 0;  // the sum of the weights, over the temperature
  bool is_product = false;
};

}  // namespace lehr
