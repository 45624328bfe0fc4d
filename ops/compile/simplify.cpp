#include <lehr/ops/compile/simplify.h>

#include <bit>
#include <optional>
#include <unordered_map>

namespace lehr {
namespace {

struct NodeHash {
  size_t operator()(const Node& node) const {
    size_t hash = hash_of(node.op(), node.shape());
    for (const int input : node.inputs) hash = mix_hash(hash, input);
    if (node.op() != Op::constant) return hash;
    return mix_hash(hash, std::bit_cast<int64_t>(node.primitive.get<Number>().value));
  }
};

bool is_constant(const Node& node, double value) {
  return node.op() == Op::constant && node.primitive.get<Number>().value == value;
}

bool is_commutative(Op op) { return op == Op::add || op == Op::mul; }

// The operand that an elementwise node hands on unchanged, if any.
std::optional<int> unchanged_operand(const Graph& graph, const Node& node) {
  const Op op = node.op();
  if (op == Op::neg && graph.input_of(node, 0).op() == Op::neg) return graph.input_of(node, 0).inputs[0];
  if (!is_commutative(op) && op != Op::sub && op != Op::div) return std::nullopt;
  const double neutral = op == Op::add || op == Op::sub ? 0 : 1;
  if (is_constant(graph.input_of(node, 1), neutral)) return node.inputs[0];
  if (is_commutative(op) && is_constant(graph.input_of(node, 0), neutral)) return node.inputs[1];
  return std::nullopt;
}

bool is_sum_of_like_spreads(const Graph& graph, const Node& node) {
  if (node.op() != Op::add) return false;
  const Node& a = graph.input_of(node, 0);
  const Node& b = graph.input_of(node, 1);
  return a.op() == Op::spread && a.primitive == b.primitive && a.spec == node.spec && b.spec == node.spec &&
         graph.input_of(a, 0).spec == graph.input_of(b, 0).spec;
}

class Simplifier {
 public:
  int add(Graph& graph, Node node) {
    if (has_formula(node.op())) {
      // Elementwise nodes broadcast by themselves.
      for (int& input : node.inputs) {
        if (graph[input].op() == Op::broadcast) input = graph[input].inputs[0];
      }
      if (const auto kept = unchanged_operand(graph, node))
        return add(graph, {Op::broadcast, node.spec, {*kept}});
      if (is_commutative(node.op())) std::ranges::sort(node.inputs);
    }
    if (node.op() == Op::reshape) {
      const Node& source = graph.input_of(node, 0);
      if (source.op() == Op::broadcast && graph.input_of(source, 0).shape().rank() == 0) {
        node = {Op::broadcast, node.spec, source.inputs};
      } else if (source.op() == Op::reshape) {
        node.inputs = source.inputs;
      }
    }
    if (node.op() == Op::reshape || node.op() == Op::broadcast) {
      if (graph.input_of(node, 0).spec == node.spec) return node.inputs[0];
    }
    if (is_sum_of_like_spreads(graph, node)) {
      Node spread = graph.input_of(node, 0);
      const int other = graph.input_of(node, 1).inputs[0];
      spread.inputs = {add(graph, {Op::add, graph[other].spec, {spread.inputs[0], other}})};
      return add(graph, std::move(spread));
    }
    const auto [entry, is_new] = seen_.try_emplace(node, graph.size());
    if (is_new) graph.add(std::move(node));
    return entry->second;
  }

 private:
  std::unordered_map<Node, int, NodeHash> seen_;
};

}  // namespace

Graph simplify(const Graph& graph) {
  Simplifier simplifier;
  return rewrite(graph, [&](Graph& result, Node node) { return simplifier.add(result, std::move(node)); });
}

}  // namespace lehr
