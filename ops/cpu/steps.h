#pragma once

#include <lehr/ops/compile/program.h>

namespace lehr::cpu {

// Fuses `members` and picks their kernels. Graph outputs marked in `accumulated` are added to, not replaced.
std::vector<Step> make_steps(const Graph& graph, std::span<const int> members, const CompileOptions& options,
                             int threads, const std::vector<bool>& accumulated = {});

void add_constants(const Graph& graph, std::vector<Step>& steps);

}  // namespace lehr::cpu
