// Kernels that slide a window over images. A thread gathers one result, so none needs atomics.

#include <lehr/ops/cuda/kernels.h>

namespace lehr::cuda {
namespace {

// Declares the slides `down` and `across`, and `channel`, `x`, `y` and `image` for the result's element i.
void write_geometry(Source& source, const Shape& result, const Shape& fine, const Shape& coarse, Extent taps,
                    const Convolution& window) {
  source.size("fine_rows", fine[1]).size("fine_columns", fine[2]);
  source.size("coarse_rows", coarse[1]).size("coarse_columns", coarse[2]);
  source.line("const Slide<Index> down = {{fine_rows, coarse_rows, {}, {}, {}, {}}};", taps.height,
              window.stride.height, window.padding.height, window.dilation.height);
  source.line("const Slide<Index> across = {{fine_columns, coarse_columns, {}, {}, {}, {}}};", taps.width,
              window.stride.width, window.padding.width, window.dilation.width);
  source.size("elements", result.product()).size("rows", result[1]).size("columns", result[2]);
  source.size("channels", result[3]).code(R"(
  const Index i = thread * kLanes;
  if (i >= elements) return;
  const Index channel = i % channels, pixel = i / channels;
  const Index x = pixel % columns, y = pixel / columns % rows, image = pixel / columns / rows;)");
}

// Runs `visit` for each `tap` that links this thread's pixel to a pixel `other` of the operand.
void write_taps(Source& source, std::string_view operand_side, std::string_view visit) {
  source.line(R"(
  for (Index tap_y = 0; tap_y < down.taps; ++tap_y) {{
    for (Index tap_x = 0; tap_x < across.taps; ++tap_x) {{
      const Index other_y = down.{0}_of(y, tap_y), other_x = across.{0}_of(x, tap_x);
      if (other_y >= down.{0} || other_x >= across.{0}) continue;
      const Index other = (image * down.{0} + other_y) * across.{0} + other_x;
      const Index tap = tap_y * across.taps + tap_x;
      {1}
    }}
  }})",
              operand_side, visit);
}

}  // namespace

void add_pool(Launches& launches, const Group& group) {
  const Node& node = group.last();
  const bool pools = node.op() == Op::pool;
  const auto& window = node.primitive.get<Window>();
  const Shape& operand = group.input_spec(0).shape;
  const int lanes = lanes_for(node.spec.elements(), node.shape()[3]);

  Source source = source_for(group, {"from", "to"});
  source.constant("kLanes", lanes).number("scale", node.spec.dtype, window.scale);
  write_geometry(source, node.shape(), pools ? operand : node.shape(), pools ? node.shape() : operand,
                 window.size, {window.stride, window.padding});
  source.code("Pack<T, kLanes> total = {};");
  write_taps(source, pools ? "fine" : "coarse", R"(
      auto term = pack_at<kLanes>(from + other * channels + channel);
      for (int lane = 0; lane < kLanes; ++lane) total[lane] += scale * term[lane];)");
  source.code("pack_at<kLanes>(to + i) = total;");
  launches.add(source, node.spec.elements() / lanes);
}

void add_plain_convolution(Launches& launches, const Group& group) {
  const Node& node = group.last();
  const auto& options = node.primitive.get<Convolution>();
  const auto [input, kernel, output] = conv_shapes(group.graph, node);

  Source source = source_for(group, {"a", "b", "to"});
  source.constant("kLanes", 1).size("images", input[0]).size("inputs", input[3]).size("filters", kernel[0]);
  source.size("depth", kernel[3]).size("group_filters", kernel[0] / options.groups);
  write_geometry(source, node.shape(), input, output, {kernel[1], kernel[2]}, options);
  source.code("const Index taps = down.taps * across.taps;").code("double total = 0;");
  if (node.op() == Op::conv) {
    write_taps(source, "fine", R"(
      #pragma unroll 1
      for (Index c = 0; c < depth; ++c) {
        total += double(a[other * inputs + channel / group_filters * depth + c]) *
                 b[(channel * taps + tap) * depth + c];
      })");
  } else if (node.op() == Op::conv_input_grad) {
    write_taps(source, "coarse", R"(
      #pragma unroll 1
      for (Index f = channel / depth * group_filters; f < (channel / depth + 1) * group_filters; ++f) {
        total += double(a[other * filters + f]) * b[(f * taps + tap) * depth + channel % depth];
      })");
  } else {
    // The result is a kernel, whose images are filters and whose pixels are taps.
    source.code(R"(
  for (Index at = 0; at < images * down.coarse * across.coarse; ++at) {
    const Index row = at / across.coarse;
    const Index fine_y = down.fine_of(row % down.coarse, y), fine_x = across.fine_of(at % across.coarse, x);
    if (fine_y >= down.fine || fine_x >= across.fine) continue;
    const Index fine = (row / down.coarse * down.fine + fine_y) * across.fine + fine_x;
    total += double(a[fine * inputs + image / group_filters * depth + channel]) * b[at * filters + image];
  })");
  }
  source.code("to[i] = T(total);");
  launches.add(source, node.spec.elements());
}

}  // namespace lehr::cuda
