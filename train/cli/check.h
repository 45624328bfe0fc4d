#pragma once

#include <lehr/autodiff/checks/gradcheck.h>

namespace lehr {

// Trains a small energy of the zoo for a few steps on the default device and samples from it. The results
// must be close to the CPU's, and the same bit for bit on a second run.
CheckResult check_training(const std::string& model, const Shape& example);

}  // namespace lehr
