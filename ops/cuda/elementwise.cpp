#include <fmt/ranges.h>
#include <lehr/ops/cuda/kernels.h>

namespace lehr::cuda {

void write_formulas(Source& source, const Graph& graph, const std::vector<std::string>& inputs) {
  auto next_input = inputs.begin();
  for (int id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const std::string_view type = stored_type(node.spec.dtype);
    if (node.op() == Op::input) {
      source.line("const {} v{} = {};", type, id, *next_input++);
    } else if (node.op() == Op::constant) {
      source.number(fmt::format("v{}", id), node.spec.dtype, node.primitive.get<Number>().value);
    } else if (has_formula(node.op())) {
      // The last operand is never a mere condition, so it has the type to compute in.
      const std::string_view real = arithmetic_type(graph[node.inputs.back()].spec.dtype);
      source.line("const {0} v{1} = convert<{0}>({2}({3}(v{4})));", type, id, name_of(node.op()), real,
                  fmt::join(node.inputs, fmt::format("), {}(v", real)));
    }
  }
}

// A thread reads all that it needs before it writes, so an output may take an input's memory.
void add_elementwise(Launches& launches, const Group& group) {
  const Graph& graph = group.graph;
  const Spec& result = group.last().spec;
  const Layout layout(result.shape, input_strides(graph, result.shape));
  const int lanes = lanes_for(result.elements(), layout.shape[-1]);

  Source source = source_for(group);
  source.size("elements", result.elements()).constant("kLanes", lanes);
  source.code("const Index i = thread * kLanes;").code("if (i >= elements) return;");
  const std::vector<std::string> offsets = source.offsets("i", layout);
  std::vector<std::string> inputs;
  int operand = 0;
  for (; operand < std::ssize(graph.inputs); ++operand) {
    source.pointer(fmt::format("x{}", operand), stored_type(group.input_spec(operand).dtype),
                   Address{operand});
    source.line("auto read{0} = pack_at<{1}>(x{0} + {2});", operand,
                layout.strides[operand][-1] == 0 ? 1 : lanes, offsets[operand]);
    inputs.push_back(fmt::format("read{}[lane]", operand));
  }
  for (const int id : graph.outputs) {
    const std::string_view type = stored_type(graph[id].spec.dtype);
    source.pointer(fmt::format("y{}", id), type, Address{operand++})
        .line("Pack<{}, kLanes> made{};", type, id);
  }
  source.code("#pragma unroll").code("for (int lane = 0; lane < kLanes; ++lane) {");
  write_formulas(source, graph, inputs);
  for (const int id : graph.outputs) source.line("made{0}[lane] = v{0};", id);
  source.code("}");
  for (const int id : graph.outputs) source.line("pack_at<kLanes>(y{0} + i) = made{0};", id);
  launches.add(source, result.elements() / lanes);
}

}  // namespace lehr::cuda
