#include <lehr/ops/cpu/winograd/geometry.h>

namespace lehr::cpu {

std::vector<Pass> passes_of(const Winograd& winograd) {
  const auto [top, left] = winograd.padding;
  const bool backward = winograd.op == Op::conv_input_grad;
  if (winograd.stride == 1) {
    const Phase phase = backward ? Phase{{top - 2, left - 2, 1}, {2, 2, -1}} : Phase{{-top, -left, 1}, {}};
    return {{{phase}, {}}};
  }
  std::vector<Pass> passes(backward ? 0 : 1);
  for (int64_t y = 0; y < 2; ++y) {
    for (int64_t x = 0; x < 2; ++x) {
      if (backward) {
        // Input row 2q + y gets tap r from output row (2q + y + padding − r) / 2, where that is whole.
        const Phase phase{{(y + top) / 2 - 1, (x + left) / 2 - 1, 1},
                          {(y + top) % 2 + 2, (x + left) % 2 + 2, -2}};
        passes.push_back({{phase}, {y, x, 2}});
      } else {
        passes[0].phases.push_back({{y - top, x - left, 2}, {y, x, 2}});
      }
    }
  }
  return passes;
}

bool suits_winograd(const Convolution& conv, const Shape& kernel, const Shape& output) {
  if (conv.groups != 1 || conv.dilation != Extent(1) || kernel[1] != kernel[2]) return false;
  if (kernel.product() == 0 || output[0] == 0 || output[1] < 2 || output[2] < 2) return false;
  return conv.stride == Extent(1) ? kernel[1] == 3
                                  : conv.stride == Extent(2) && (kernel[1] == 3 || kernel[1] == 4);
}

WeightLayout::WeightLayout(const Winograd& winograd, int64_t source_channels, int64_t result_channels)
    : transformed(winograd.transformed),
      passes(winograd.stride == 2 && winograd.op == Op::conv_input_grad ? 4 : 1),
      points(winograd.stride == 1 ? 36 : 25),
      taps(winograd.stride == 1 ? 9 : 4),
      phase_depth(round_up(source_channels, kLine)),
      depth(winograd.stride * winograd.stride / passes * phase_depth),
      columns(result_channels),
      block_width(std::min(kBlock, round_up(result_channels, kLine))),
      blocks(ceil_div(result_channels, kBlock)) {}

}  // namespace lehr::cpu
