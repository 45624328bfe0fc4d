#pragma once

#include <lehr/autodiff/transforms.h>

namespace lehr {

// Stands in a row's shapes for a size that the checks vary.
inline constexpr int64_t kAnySize = -1;

struct OpRow {
  std::string name;
  MultiFunction function;
  std::vector<Shape> shapes;
  // Shapes that must be refused, and what the message must say. Empty for an op that takes anything.
  std::vector<Shape> wrong_shapes;
  std::string complaint;
  bool positive_inputs = false;
};

// Every op, once or more. The tests and `lehr check` put each row through all the checks of op_checks.h.
const std::vector<OpRow>& op_table();

}  // namespace lehr
