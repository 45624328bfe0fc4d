#include <lehr/ops/cpu/lower.h>

#include <lehr/ops/compile/cost.h>
#include <lehr/ops/cpu/tune.h>
#include <lehr/ops/cpu/winograd/geometry.h>

namespace lehr::cpu {
namespace {

bool can_use_winograd(const Graph& graph, const Node& node) {
  if (!is_convolution(node.op()) || node.spec.dtype != DType::f32) return false;
  const ConvShapes shapes = conv_shapes(graph, node);
  return shapes.input.product() > 0 &&
         suits_winograd(node.primitive.get<Convolution>(), shapes.kernel, shapes.output);
}

// A 2×2 box filter and then a 3×3 kernel at stride 2 are one 4×4 kernel, which costs Winograd no more. So the
// filter moves from the images to the weights, in the convolution and in both of its gradients.
int move_box_filter(Graph& graph, Node node) {
  if (node.inputs.empty()) return graph.add(std::move(node));
  const Node source = graph.input_of(node, 0);
  const bool filters_result = node.op() == Op::spread && source.op() == Op::conv_input_grad;
  const bool filters_input =
      source.op() == Op::pool && (node.op() == Op::conv || node.op() == Op::conv_weight_grad);
  if (!filters_result && !filters_input) return graph.add(std::move(node));

  const Node& convolution = filters_result ? source : node;
  const auto box = (filters_result ? node : source).primitive.get<Window>();
  const Shape kernel = conv_shapes(graph, convolution).kernel;
  if (box.size != Extent(2) || box.stride != Extent(1) || kernel[1] != 3 ||
      !can_use_winograd(graph, convolution) ||
      convolution.primitive.get<Convolution>() != Convolution{.stride = 2}) {
    return graph.add(std::move(node));
  }

  const Primitive wider(convolution.op(), Convolution{.stride = 2, .padding = box.padding});
  const Window on_weights{.size = 2, .padding = 1, .scale = box.scale};
  const Spec wider_kernel = node.spec.with({kernel[0], 4, 4, kernel[3]});
  if (node.op() == Op::conv_weight_grad) {
    const int gradient = graph.add(wider, wider_kernel, {source.inputs[0], node.inputs[1]});
    return graph.add({Op::spread, on_weights}, node.spec, {gradient});
  }
  const int weights = graph.add({Op::pool, on_weights}, wider_kernel, {convolution.inputs[1]});
  return graph.add(wider, node.spec, {source.inputs[0], weights});
}

int add_transpose(Graph& graph, int id, const Axes& order) {
  Shape shape;
  for (const int64_t axis : order) shape.push_back(graph[id].shape()[axis]);
  return graph.add({Op::transpose, order}, graph[id].spec.with(shape), {id});
}

int as_winograd(Graph& graph, Node node) {
  // Larger transformed weights would come from main memory, which is slower than transforming them again.
  const int64_t kMostPackedFloats = tune("PACK", 1024) * 1024;

  const auto conv = node.primitive.get<Convolution>();
  const Shape kernel = conv_shapes(graph, node).kernel;
  Winograd winograd{node.op(), conv.stride.height, conv.padding, kernel[1]};
  if (node.op() != Op::conv_weight_grad) {
    int& weights = node.inputs[1];
    if (node.op() == Op::conv) weights = add_transpose(graph, weights, {3, 1, 2, 0});
    const int64_t floats =
        WeightLayout(winograd, graph[weights].shape()[0], graph[weights].shape()[3]).floats();
    winograd.packed = floats <= kMostPackedFloats;
    if (winograd.packed)
      weights = graph.add({Op::pack_weights, winograd}, node.spec.with(Shape{floats}), {weights});
  }
  node.primitive.attributes = winograd;
  return graph.add(std::move(node));
}

bool is_pointwise(const Graph& graph, const Node& node) {
  if (!is_convolution(node.op()) || node.primitive.get<Convolution>() != Convolution{}) return false;
  const Shape kernel = conv_shapes(graph, node).kernel;
  return kernel[1] == 1 && kernel[2] == 1;
}

// A 1×1 convolution is a product of matrices whose rows are pixels.
int as_matmul(Graph& graph, const Node& node) {
  const auto matrix_of = [](const Spec& spec) {
    return spec.with({spec.shape.range(0, 3).product(), spec.shape[3]});
  };
  const auto flatten = [&](int id) { return graph.add(Op::reshape, matrix_of(graph[id].spec), {id}); };
  const int first = flatten(node.inputs[0]);
  int second = flatten(node.inputs[1]);
  if (node.op() == Op::conv) second = add_transpose(graph, second, {1, 0});
  const int product =
      node.op() == Op::conv_weight_grad
          ? graph.add({Op::matmul, Transposed{.left = true}}, matrix_of(node.spec), {second, first})
          : graph.add({Op::matmul, Transposed{}}, matrix_of(node.spec), {first, second});
  return graph.add(Op::reshape, node.spec, {product});
}

}  // namespace

Graph lower(const Graph& graph, const CompileOptions& options) {
  return rewrite(options.winograd ? rewrite(graph, move_box_filter) : graph, [&](Graph& result, Node node) {
    if (options.winograd && can_use_winograd(result, node)) return as_winograd(result, std::move(node));
    if (is_pointwise(result, node)) return as_matmul(result, node);
    return result.add(std::move(node));
  });
}

}  // namespace lehr::cpu
