#pragma once

#include <lehr/train/cli/command_line.h>

namespace lehr {

// `lehr bench`
void run_bench(const BenchCommand& command);

}  // namespace lehr
