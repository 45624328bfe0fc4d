#include <lehr/ops/cpu/custom_ops.h>

#include <lehr/ops/compile/batch.h>
#include <lehr/ops/compile/cost.h>

namespace lehr::cpu {

KernelPtr Im2col::kernel(const Group& group, KernelSettings settings) const {
  return make_im2col(group, settings.threads);
}

KernelPtr Col2im::kernel(const Group& group, KernelSettings settings) const {
  return make_im2col(group, settings.threads);
}

KernelPtr PackWeights::kernel(const Group& group, KernelSettings settings) const {
  return make_winograd_packing(group, settings.threads);
}

std::string WinogradConvolution::name() const { return fmt::format("winograd {}", name_of(attribute.op)); }

double WinogradConvolution::flops(const Graph& graph, const Node& node) const {
  ConvShapes shapes = conv_shapes(graph, {attribute.op, node.spec, node.inputs});
  shapes.kernel = {shapes.output[3], attribute.kernel.height, attribute.kernel.width, shapes.input[3]};
  return shapes.flops();
}

std::optional<Slicing> WinogradConvolution::slicing(const Graph& graph, const Node& node) const {
  return slicing_of(graph, {attribute.op, node.spec, node.inputs});
}

KernelPtr WinogradConvolution::kernel(const Group& group, KernelSettings settings) const {
  settings.threads = threads_worth(group, settings.threads);
  return attribute.op == Op::conv_weight_grad ? make_winograd_weight_grad(group, settings)
                                              : make_winograd_convolution(group, settings.threads);
}

}  // namespace lehr::cpu
