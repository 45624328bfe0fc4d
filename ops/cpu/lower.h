#pragma once

#include <lehr/ops/compile/graph.h>
#include <lehr/ops/compile/options.h>

namespace lehr::cpu {

// Rewrites convolutions and products into the forms that the CPU computes fastest. Every choice is by shape,
// never by timing, so that runs repeat.
Graph lower(const Graph& graph, const CompileOptions& options);

}  // namespace lehr::cpu
