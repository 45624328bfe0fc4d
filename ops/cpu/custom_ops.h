#pragma once

#include <lehr/ops/compile/custom_op.h>
#include <lehr/ops/cpu/kernels.h>
#include <lehr/ops/cpu/winograd/geometry.h>

// The ops that `lower` adds to a graph, and that only the CPU knows.
namespace lehr::cpu {

class CpuOp : public CustomOp {
 public:
  virtual KernelPtr kernel(const Group& group, KernelSettings settings) const = 0;
};

template <class Attribute>
class OpWith : public CpuOp {
 public:
  explicit OpWith(const Attribute& value) : attribute(value) {}

  bool equals(const CustomOp& other) const final {
    return typeid(other) == typeid(*this) && static_cast<const OpWith&>(other).attribute == attribute;
  }

  Attribute attribute;
};

template <class Attribute>
const Attribute& attribute_of(const Group& group) {
  return custom_op_of<OpWith<Attribute>>(group.last())->attribute;
}

// Images to the [N, H, W, kernel rows, kernel columns, C] values that a convolution reads.
struct Im2col final : OpWith<Convolution> {
  using OpWith::OpWith;
  std::string name() const override { return "im2col"; }
  std::optional<Slicing> slicing(const Graph&, const Node&) const override { return Slicing{{true}}; }
  KernelPtr kernel(const Group& group, KernelSettings settings) const override;
};

// Its transpose.
struct Col2im final : OpWith<Convolution> {
  using OpWith::OpWith;
  std::string name() const override { return "col2im"; }
  std::optional<Slicing> slicing(const Graph&, const Node&) const override { return Slicing{{true}}; }
  KernelPtr kernel(const Group& group, KernelSettings settings) const override;
};

// Weights as [source channel, height, width, result channel] to their WeightLayout.
struct PackWeights final : OpWith<Winograd> {
  using OpWith::OpWith;
  std::string name() const override { return "winograd pack_weights"; }
  KernelPtr kernel(const Group& group, KernelSettings settings) const override;
};

// Any of the three convolution primitives, with packed weights in place of the kernel.
struct WinogradConvolution final : OpWith<Winograd> {
  using OpWith::OpWith;
  std::string name() const override;
  double flops(const Graph& graph, const Node& node) const override;
  std::optional<Slicing> slicing(const Graph& graph, const Node& node) const override;
  KernelPtr kernel(const Group& group, KernelSettings settings) const override;
};

}  // namespace lehr::cpu
