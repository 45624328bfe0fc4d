#pragma once

#include <lehr/ops/primitives.h>
#include <lehr/ops/spec.h>

#include <functional>
#include <span>
#include <vector>

namespace lehr {

struct Node {
  Primitive primitive;
  Spec spec;
  std::vector<int> inputs;

  Op op() const { return primitive.op; }
  const Shape& shape() const { return spec.shape; }
  bool operator==(const Node&) const = default;
};

// A flat program. Nodes are named by position, and come after their inputs.
struct Graph {
  std::vector<Node> nodes;
  std::vector<int> inputs;
  std::vector<int> outputs;
  // This many of the last inputs are state (variables and constants), which seldom changes between runs.
  int state_inputs = 0;

  int size() const { return static_cast<int>(nodes.size()); }
  const Node& operator[](int id) const { return nodes[id]; }
  const Node& input_of(const Node& node, int position) const { return nodes[node.inputs[position]]; }

  int add(Node node);
  int add(const Primitive& primitive, const Spec& spec, std::vector<int> operands);
  int add_input(const Spec& spec);
};

std::vector<int> all_nodes(const Graph& graph);

// The node whose memory this one shares: itself, unless it is a reshape.
int source_of_view(const Graph& graph, int id);

// For each node, the nodes that read it.
std::vector<std::vector<int>> users_of(const Graph& graph);

Graph remove_dead_nodes(const Graph& graph);

// Rebuilds a graph node by node, and drops what no output needs. `replace` gets the new graph and a node
// whose inputs already point into it, and returns the id that stands for that node.
Graph rewrite(const Graph& graph, const std::function<int(Graph&, Node)>& replace);

// Copies any output that is an input or another output, so that each can be written to its own buffer.
void separate_outputs(Graph& graph);

inline size_t mix_hash(size_t hash, int64_t value) {
  return (hash ^ static_cast<size_t>(value)) * 0x100000001B3 + 1;
}

inline size_t mix_hash(size_t hash, const Shape& shape) {
  for (const int64_t size : shape) hash = mix_hash(hash, size);
  return hash;
}

inline size_t hash_of(Op op, const Shape& shape) {
  return mix_hash(mix_hash(0, static_cast<int>(op)), shape);
}

}  // namespace lehr
