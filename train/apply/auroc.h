#pragma once

#include <vector>

namespace lehr {

// The chance that a positive example scores higher than a negative one, with ties counting half.
double auroc(const std::vector<float>& scores, const std::vector<bool>& positive);

}  // namespace lehr
