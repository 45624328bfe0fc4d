#pragma once

#include <lehr/ops/compile/graph.h>

namespace lehr {

// The work of one kernel: a node, or a fused group of elementwise nodes of one shape.
struct Group {
  Graph graph;               // its own small graph
  std::vector<int> inputs;   // what that graph's inputs are in the whole graph
  std::vector<int> outputs;  // likewise its outputs

  const Node& last() const { return graph.nodes.back(); }
  const Spec& input_spec(int position) const { return graph[graph.inputs[position]].spec; }

  // Whether an output may be written over an input that nothing needs afterwards.
  bool can_overwrite(int input, int output) const;
};

struct Fusion {
  // Whether the backend's elementwise kernel takes this node. Such kernels hold their constants themselves.
  bool (*accepts)(const Graph&, const Node&) = nullptr;
  size_t most_nodes = 1;
};

// Orders and groups `members`, given in graph order. Reshapes and constants get no group.
std::vector<Group> schedule(const Graph& graph, std::span<const int> members, const Fusion& fusion);

}  // namespace lehr
