#pragma once

#include <lehr/ops/compile/graph.h>

#include <optional>
#include <string>

namespace lehr {

// How a node is computed from slices of the first axis.
struct Slicing {
  std::vector<bool> reads_rows;  // for each operand; the others are read whole
  bool sums = false;
};

// An op that one backend's passes put in a graph. It says here all that the shared passes need to know.
class CustomOp {
 public:
  virtual ~CustomOp() = default;

  virtual std::string name() const = 0;
  virtual bool equals(const CustomOp& other) const = 0;
  // As flops_of and slicing_of, for a node of this op.
  virtual double flops(const Graph& /*graph*/, const Node& /*node*/) const { return 0; }
  virtual std::optional<Slicing> slicing(const Graph& /*graph*/, const Node& /*node*/) const {
    return std::nullopt;
  }
};

// Null unless the node's op is a T.
template <class T = CustomOp>
const T* custom_op_of(const Node& node) {
  const auto* custom = std::get_if<Custom>(&node.primitive.attributes);
  return custom == nullptr ? nullptr : dynamic_cast<const T*>(custom->op.get());
}

template <class T, class... Settings>
Primitive make_custom(const Settings&... settings) {
  return {Op::custom, Custom{std::make_shared<const T>(settings...)}};
}

}  // namespace lehr
