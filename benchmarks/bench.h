#pragma once

#include <lehr/train/cli/commands.h>

namespace lehr {

// `lehr bench`
void run_bench(const BenchCommand& command);

}  // namespace lehr
