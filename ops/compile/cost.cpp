#include <lehr/ops/compile/cost.h>

#include <fmt/ranges.h>
#include <lehr/ops/compile/custom_op.h>

namespace lehr {

double ConvShapes::flops() const {
  return 2.0 * static_cast<double>(output.range(0, 3).product()) * static_cast<double>(kernel.product());
}

ConvShapes conv_shapes(const Graph& graph, const Node& node) {
  const Shape& first = graph.input_of(node, 0).shape();
  const Shape& second = graph.input_of(node, 1).shape();
  return node.op() == Op::conv              ? ConvShapes{first, second, node.shape()}
         : node.op() == Op::conv_input_grad ? ConvShapes{node.shape(), second, first}
                                            : ConvShapes{first, node.shape(), second};
}

ProductSizes product_sizes(const Graph& graph, const Node& node) {
  const Shape& result = node.shape();
  const int64_t depth = graph.input_of(node, 0).shape()[node.primitive.get<Transposed>().left ? -2 : -1];
  return {result.range(0, result.rank() - 2).product(), result[-2], depth, result[-1]};
}

double flops_of(const Graph& graph, const Node& node) {
  if (const CustomOp* custom = custom_op_of(node)) return custom->flops(graph, node);
  if (is_convolution(node.op())) return conv_shapes(graph, node).flops();
  if (node.op() != Op::matmul) return 0;
  return 2.0 * static_cast<double>(node.spec.elements()) *
         static_cast<double>(product_sizes(graph, node).depth);
}

double bytes_moved_by(const Group& group) {
  size_t bytes = 0;
  for (const int id : group.graph.inputs) bytes += group.graph[id].spec.bytes();
  for (const int id : group.graph.outputs) bytes += group.graph[id].spec.bytes();
  return static_cast<double>(bytes);
}

std::string label_of(const Group& group) {
  const Node& last = group.last();
  if (!has_formula(last.op())) {
    std::vector<Shape> operands;
    for (const int id : group.graph.inputs) operands.push_back(group.graph[id].shape());
    const CustomOp* custom = custom_op_of(last);
    return fmt::format("{} {} > {}", custom != nullptr ? custom->name() : name_of(last.op()),
                       operands.empty() ? std::string() : to_string(operands[0]), last.shape());
  }
  std::vector<const char*> names;
  for (const Node& node : group.graph.nodes) {
    if (has_formula(node.op())) names.push_back(name_of(node.op()));
  }
  constexpr size_t kMostNames = 6;
  if (names.size() > kMostNames) return fmt::format("{} fused ops {}", names.size(), last.shape());
  return fmt::format("{} {}", fmt::join(names, "+"), last.shape());
}

}  // namespace lehr
