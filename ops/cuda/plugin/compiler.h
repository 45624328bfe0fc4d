#pragma once

#include <lehr/ops/cuda/runtime.h>

namespace lehr::cuda {

std::string compiler();
Binary compile(const std::string& source, int architecture);

}  // namespace lehr::cuda
