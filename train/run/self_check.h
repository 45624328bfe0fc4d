#pragma once

#include <lehr/autodiff/checks/gradcheck.h>

namespace lehr {

// Trains a small energy of the zoo for a few steps on the default device and samples from it. The results
// must be close to the CPU's, and the same bit for bit on a second run.
CheckResult check_training(const std::string& model, const Shape& example);

struct Verdict {
  std::string subject;  // an op, or an energy
  // For an op: to third order, against the reference, compiled, and on bad input. An energy has one.
  std::vector<CheckResult> results;
};

// Checks every op on the default device, and on a GPU training and sampling too. Each verdict is handed on as
// soon as it is known.
void check_machine(const std::function<void(const Verdict&)>& receive);

}  // namespace lehr
