#include <lehr/ops/cpu/lower.h>

#include <lehr/ops/compile/cost.h>
#include <lehr/ops/cpu/custom_ops.h>

#include <utility>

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
  // Larger transformed weights would not stay in cache, and fetching them is slower than transforming them
  // again.
  constexpr int64_t kMostPackedFloats = 256 << 10;

  const auto conv = node.primitive.get<Convolution>();
  const Shape kernel = conv_shapes(graph, node).kernel;
  Winograd winograd{node.op(), conv.stride.height, conv.padding, kernel[1]};
  if (node.op() != Op::conv_weight_grad) {
    int& weights = node.inputs[1];
    if (node.op() == Op::conv) weights = add_transpose(graph, weights, {3, 1, 2, 0});
    const Shape plain = graph[weights].shape();
    winograd.transformed = true;
    if (WeightLayout(winograd, plain[0], plain[3]).floats() > kMostPackedFloats) winograd.transformed = false;
    const Shape packed{WeightLayout(winograd, plain[0], plain[3]).floats()};
    weights = graph.add(make_custom<PackWeights>(winograd), node.spec.with(packed), {weights});
  }
  node.primitive = make_custom<WinogradConvolution>(winograd);
  return graph.add(std::move(node));
}

int add_matrix_transpose(Graph& graph, int id) {
  Axes order;
  for (int axis = 0; axis < graph[id].shape().rank(); ++axis) order.push_back(axis);
  std::swap(order[-1], order[-2]);
  const bool undoes = graph[id].primitive == Primitive(Op::transpose, order);
  return undoes ? graph[id].inputs[0] : add_transpose(graph, id, order);
}

// Products with a side of one are elementwise work, which fuses. No kernel reads a transposed right operand:
// it is transposed beforehand, and only once if it is a weight.
int add_matmul(Graph& graph, Node node) {
  auto& transposed = std::get<Transposed>(node.primitive.attributes);
  if (node.shape().rank() == 2 && !transposed.left) {
    const Spec left = graph.input_of(node, 0).spec;
    const auto right_as_row = [&] {
      const Spec& right = graph.input_of(node, 1).spec;
      return graph.add(Op::reshape, right.with({1, right.elements()}), {node.inputs[1]});
    };
    if (left.shape[1] == 1) return graph.add(Op::mul, node.spec, {node.inputs[0], right_as_row()});
    if (node.shape()[1] == 1)
      return graph.add(Op::sum, node.spec, {graph.add(Op::mul, left, {node.inputs[0], right_as_row()})});
  }
  if (std::exchange(transposed.right, false)) node.inputs[1] = add_matrix_transpose(graph, node.inputs[1]);
  return graph.add(std::move(node));
}

bool is_pointwise(const Convolution& conv, const Shape& kernel) {
  return conv.groups == 1 && kernel[1] == 1 && kernel[2] == 1;
}

// Vectors run along channels, so the one or three of a photograph would leave most lanes idle.
bool has_few_channels(const Convolution& conv, const Shape& kernel) {
  return conv.groups == 1 && conv.dilation == Extent(1) && kernel[3] <= 4 && kernel[2] * kernel[3] <= 16 &&
         kernel[0] >= 8;
}

// A convolution is a product of matrices with a row for each output pixel, holding the values that it reads.
int as_matmul(Graph& graph, const Node& node) {
  const auto conv = node.primitive.get<Convolution>();
  const auto [input, kernel, output] = conv_shapes(graph, node);
  const int64_t pixels = output.range(0, 3).product();
  const int64_t filters = kernel[0];
  const int64_t depth = kernel.without(0).product();
  const Spec windows = node.spec.with({output[0], output[1], output[2], kernel[1], kernel[2], kernel[3]});
  const bool copies = conv != Convolution{} || !is_pointwise(conv, kernel);

  const auto matrix = [&](int id, int64_t rows, int64_t columns) {
    return graph.add(Op::reshape, node.spec.with({rows, columns}), {id});
  };
  const auto product = [&](Transposed transposed, int64_t rows, int64_t columns, int a, int b) {
    return add_matmul(graph, {{Op::matmul, transposed}, node.spec.with({rows, columns}), {a, b}});
  };
  if (node.op() == Op::conv_input_grad) {
    const int gradient = matrix(node.inputs[0], pixels, filters);
    const int rows = product({}, pixels, depth, gradient, matrix(node.inputs[1], filters, depth));
    return copies ? graph.add(make_custom<Col2im>(conv), node.spec, {graph.add(Op::reshape, windows, {rows})})
                  : graph.add(Op::reshape, node.spec, {rows});
  }
  const int rows =
      matrix(copies ? graph.add(make_custom<Im2col>(conv), windows, {node.inputs[0]}) : node.inputs[0],
             pixels, depth);
  const int result =
      node.op() == Op::conv
          ? product({.right = true}, pixels, filters, rows, matrix(node.inputs[1], filters, depth))
          : product({.left = true}, filters, depth, matrix(node.inputs[1], pixels, filters), rows);
  return graph.add(Op::reshape, node.spec, {result});
}

int lower_node(Graph& graph, Node node, const CompileOptions& options) {
  if (node.spec.dtype != DType::f32 || flops_of(graph, node) == 0) return graph.add(std::move(node));
  if (node.op() == Op::matmul) return add_matmul(graph, std::move(node));
  const auto conv = node.primitive.get<Convolution>();
  const ConvShapes shapes = conv_shapes(graph, node);
  if (shapes.input.product() > 0 &&
      (is_pointwise(conv, shapes.kernel) || has_few_channels(conv, shapes.kernel))) {
    return as_matmul(graph, node);
  }
  return options.winograd && can_use_winograd(graph, node) ? as_winograd(graph, std::move(node))
                                                           : graph.add(std::move(node));
}

}  // namespace

Graph lower(const Graph& graph, const CompileOptions& options) {
  return rewrite(options.winograd ? rewrite(graph, move_box_filter) : graph,
                 [&](Graph& result, Node node) { return lower_node(result, std::move(node), options); });
}

}  // namespace lehr::cpu
