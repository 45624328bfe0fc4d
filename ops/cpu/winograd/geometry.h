#pragma once

#include <lehr/ops/primitives.h>

#include <vector>

namespace lehr::cpu {

// A convolution that is computed by Winograd's algorithm.
struct Winograd {
  Op op = Op::conv;
  int64_t stride = 1;
  Extent padding = 0;
  Extent kernel = 3;
  bool transformed = false;  // whether PackWeights has transformed the kernel, or only laid it out
  bool operator==(const Winograd&) const = default;
};

// The pixels (or taps) top + i·step, left + j·step of an image (or kernel). Those outside it count as zero.
struct Lattice {
  int64_t top = 0;
  int64_t left = 0;
  int64_t step = 1;
};

// A stride-1 correlation of one lattice of the source with one of the kernel's taps.
struct Phase {
  Lattice pixels;
  Lattice taps;
};

// The phases whose sum is one lattice of the result.
struct Pass {
  std::vector<Phase> phases;
  Lattice result;
};

// Stride 1 is one pass of one 3×3 phase. Stride 2 splits into four 2×2 phases: they add up in a convolution,
// and each fills its own quarter of an input gradient. A weight gradient has its convolution's pass.
std::vector<Pass> passes_of(const Winograd& winograd);

bool suits_winograd(const Convolution& conv, const Shape& kernel, const Shape& output);

// Channels are padded to whole cache lines, and the result's are taken kBlock at a time.
inline constexpr int64_t kLine = 16;
inline constexpr int64_t kBlock = 64;

// What PackWeights makes. Transformed weights are [pass][block][point][depth][columns of a block], and plain
// ones [pass][block][depth][tap, column by column][columns of a block].
struct WeightLayout {
  WeightLayout(const Winograd& winograd, int64_t source_channels, int64_t result_channels);

  // The spare line keeps the points, which are written together, out of each other's cache sets.
  int64_t point_stride(int64_t rows) const { return rows * block_width + kLine; }
  int64_t plain_row() const { return taps * block_width; }
  int64_t block_floats() const { return transformed ? points * point_stride(depth) : depth * plain_row(); }
  int64_t floats() const { return passes * blocks * block_floats(); }
  int64_t columns_in(int64_t block) const { return std::min(kBlock, columns - block * kBlock); }

  bool transformed;
  int64_t passes;
  int64_t points;
  int64_t taps;
  int64_t phase_depth;  // source channels, padded
  int64_t depth;        // over all phases of a pass
  int64_t columns;
  int64_t block_width;
  int64_t blocks;
};

}  // namespace lehr::cpu
