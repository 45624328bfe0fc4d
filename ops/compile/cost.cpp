#include <lehr/ops/compile/cost.h>

#include <fmt/ranges.h>

namespace lehr {

ConvShapes conv_shapes(const Graph& graph, const Node& node) {
  const Shape& first = graph.input_of(node, 0).shape();
  const Shape& second = graph.input_of(node, 1).shape();
  ConvShapes shapes = node.op() == Op::conv              ? ConvShapes{first, second, node.shape()}
                      : node.op() == Op::conv_input_grad ? ConvShapes{node.shape(), second, first}
                                                         : ConvShapes{first, node.shape(), second};
  if (const auto* winograd = std::get_if<Winograd>(&node.primitive.attributes)) {
    shapes.kernel = {shapes.output[3], winograd->kernel.height, winograd->kernel.width, shapes.input[3]};
  }
  return shapes;
}

double flops_of(const Graph& graph, const Node& node) {
  if (node.op() == Op::matmul) {
    const int64_t depth = graph.input_of(node, 0).shape()[node.primitive.get<Transposed>().left ? -2 : -1];
    return 2.0 * static_cast<double>(node.spec.elements()) * static_cast<double>(depth);
  }
  if (!is_convolution(node.op())) return 0;
  const ConvShapes shapes = conv_shapes(graph, node);
  return 2.0 * static_cast<double>(shapes.output.range(0, 3).product()) *
         static_cast<double>(shapes.kernel.product());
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
    const bool winograd = std::holds_alternative<Winograd>(last.primitive.attributes);
    return fmt::format("{}{} {} > {}", winograd ? "winograd " : "", name_of(last.op()),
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
