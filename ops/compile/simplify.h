#pragma once

#include <lehr/ops/compile/graph.h>

namespace lehr {

// Merges repeated nodes and removes those that change nothing, such as a product with one.
Graph simplify(const Graph& graph);

}  // namespace lehr
