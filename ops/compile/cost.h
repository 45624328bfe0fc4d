#pragma once

#include <lehr/ops/compile/schedule.h>

#include <string>

namespace lehr {

// The shapes around any of the three convolution primitives.
struct ConvShapes {
  Shape input;
  Shape kernel;
  Shape output;

  double flops() const;
};

ConvShapes conv_shapes(const Graph& graph, const Node& node);

// Of `count` products of a rows × depth matrix and a depth × columns one.
struct ProductSizes {
  int64_t count;
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

ProductSizes product_sizes(const Graph& graph, const Node& node);

// Of a product or convolution done the plain way, however it is really computed; 0 for other nodes.
double flops_of(const Graph& graph, const Node& node);

double bytes_moved_by(const Group& group);

// How a profile names a kernel.
std::string label_of(const Group& group);

}  // namespace lehr
