#include <lehr/ops/cuda/kernels.h>

#include <lehr/ops/error.h>

namespace lehr::cuda {
namespace {

void add_launches(Launches& launches, const Group& group) {
  const Op op = group.last().op();
  if (group.last().spec.elements() == 0) return;
  if (has_formula(op) || op == Op::constant) return add_elementwise(launches, group);
  if (is_reduction(op)) return add_reduction(launches, group);
  if (op == Op::concat) return add_concat(launches, group);
  if (op == Op::gather || op == Op::scatter_add) return add_indexing(launches, group);
  // The rest are linear, so nothing in means zeros out.
  if (std::ranges::any_of(group.graph.nodes, [](const Node& node) { return node.spec.elements() == 0; })) {
    return launches.add_zeroing(result_of(group), group.last().spec.bytes());
  }
  if (is_convolution(op)) return add_convolution(launches, group);
  switch (op) {
    case Op::transpose:
    case Op::slice:
    case Op::pad: return add_copy(launches, group);
    case Op::matmul: return add_matmul(launches, group);
    case Op::pool:
    case Op::spread: return add_pool(launches, group);
    case Op::fold_key: return add_fold_key(launches, group);
    case Op::uniform:
    case Op::normal: return add_random(launches, group);
    default: fail("the CUDA backend has no kernel for {}", name_of(op));
  }
}

}  // namespace

KernelPtr make_kernel(Gpu& gpu, const Group& group) {
  auto launches = std::make_unique<Launches>(gpu);
  add_launches(*launches, group);
  return launches;
}

Source source_for(const Group& group) {
  int64_t most_elements = 0;
  for (const Node& node : group.graph.nodes) most_elements = std::max(most_elements, node.spec.elements());
  Source source(name_of(group.last().op()), most_elements);
  source.type("T", stored_type(group.last().spec.dtype));
  return source;
}

Source source_for(const Group& group, std::initializer_list<std::string_view> operands) {
  Source source = source_for(group);
  for (int position = 0; const std::string_view name : operands) {
    const Spec& spec = position < std::ssize(group.inputs) ? group.input_spec(position) : group.last().spec;
    source.pointer(name, stored_type(spec.dtype), Address{position++});
  }
  return source;
}

std::vector<Strides> input_strides(const Graph& graph, const Shape& shape) {
  std::vector<Strides> strides;
  strides.reserve(graph.inputs.size());
  for (const int id : graph.inputs) strides.push_back(broadcast_strides(graph[id].shape(), shape));
  return strides;
}

int lanes_for(int64_t elements, int64_t innermost) {
  return elements >= 1 << 16 && innermost % 4 == 0 ? 4 : 1;
}

}  // namespace lehr::cuda
