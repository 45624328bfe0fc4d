// Winograd's transforms of one tile, a vector of channels at a time. Highway includes this once per target.
#if defined(LEHR_WINOGRAD_TRANSFORMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LEHR_WINOGRAD_TRANSFORMS_INL_H
#undef LEHR_WINOGRAD_TRANSFORMS_INL_H
#else
#define LEHR_WINOGRAD_TRANSFORMS_INL_H
#endif

#include <lehr/ops/cpu/vector-inl.h>
#include <lehr/ops/cpu/winograd/geometry.h>
#include <lehr/ops/cpu/winograd/matrices.h>

#include <span>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {

// The dot product with constant weights. Once unrolled, zeros cost nothing and ones need no multiplication.
template <int kCount>
HWY_INLINE Vector weighted_sum(const float (&weights)[kCount], const Vector (&values)[kCount]) {
  int start = -1;
  LEHR_UNROLL
  for (int j = 0; j < kCount; ++j) {
    if (weights[j] == 1 || (start < 0 && weights[j] != 0)) start = j;
  }
  if (start < 0) return hn::Zero(kFloats);
  Vector total = weights[start] == 1 ? values[start] : hn::Mul(splat(weights[start]), values[start]);
  LEHR_UNROLL
  for (int j = 0; j < kCount; ++j) {
    if (j == start || weights[j] == 0) continue;
    total = weights[j] == 1    ? hn::Add(total, values[j])
            : weights[j] == -1 ? hn::Sub(total, values[j])
                               : hn::MulAdd(splat(weights[j]), values[j], total);
  }
  return total;
}

// points = matrix · values. Mirrored rows share their even and odd parts.
template <auto kMatrix, int kPoint = 0>
HWY_INLINE void evaluate(const Vector (&values)[kMatrix.kSize], Vector (&points)[kMatrix.kPoints]) {
  if constexpr (kMatrix.is_mirrored(kPoint)) {
    float parts[2][kMatrix.kSize]{};
    LEHR_UNROLL
    for (int j = 0; j < kMatrix.kSize; ++j) parts[j % 2][j] = kMatrix.rows[kPoint][j];
    const Vector even = weighted_sum(parts[0], values);
    const Vector odd = weighted_sum(parts[1], values);
    points[kPoint] = hn::Add(even, odd);
    points[kPoint + 1] = hn::Sub(even, odd);
    evaluate<kMatrix, kPoint + 2>(values, points);
  } else if constexpr (kPoint < kMatrix.kPoints) {
    points[kPoint] = weighted_sum(kMatrix.rows[kPoint], values);
    evaluate<kMatrix, kPoint + 1>(values, points);
  }
}

// values = matrixᵀ · points. Of mirrored rows, even columns need only the sum and odd ones the difference.
template <auto kMatrix, int kColumn = 0>
HWY_INLINE void combine(const Vector (&points)[kMatrix.kPoints], Vector (&values)[kMatrix.kSize]) {
  if constexpr (kColumn < kMatrix.kSize) {
    float weights[kMatrix.kPoints]{};
    Vector terms[kMatrix.kPoints];
    LEHR_UNROLL
    for (int i = 0; i < kMatrix.kPoints; ++i) {
      weights[i] = kMatrix.rows[i][kColumn];
      terms[i] = points[i];
    }
    constexpr bool kMirrored[] = {kMatrix.is_mirrored(1), kMatrix.is_mirrored(3)};
    LEHR_UNROLL
    for (int i = 1; i <= 3; i += 2) {
      if (!kMirrored[i / 2]) continue;
      terms[i] = kColumn % 2 == 0 ? hn::Add(points[i], points[i + 1]) : hn::Sub(points[i], points[i + 1]);
      weights[i + 1] = 0;
    }
    values[kColumn] = weighted_sum(weights, terms);
    combine<kMatrix, kColumn + 1>(points, values);
  }
}

// A square of a lattice, and which of its rows and columns lie inside the image.
struct Patch {
  HWY_INLINE Patch(const Shape& image, int64_t index, const Lattice& lattice, int64_t row, int64_t column,
                   int side)
      : row_stride(lattice.step * image[2] * image[3]), column_stride(lattice.step * image[3]) {
    const int64_t top = lattice.top + row * lattice.step;
    const int64_t left = lattice.left + column * lattice.step;
    offset = ((index * image[1] + top) * image[2] + left) * image[3];
    LEHR_UNROLL
    for (int i = 0; i < side; ++i) {
      rows |= unsigned{static_cast<uint64_t>(top + i * lattice.step) < static_cast<uint64_t>(image[1])} << i;
      columns |= unsigned{static_cast<uint64_t>(left + i * lattice.step) < static_cast<uint64_t>(image[2])}
                 << i;
    }
  }

  bool has_row(int i) const { return (rows >> i & 1) != 0; }
  bool has_column(int j) const { return (columns >> j & 1) != 0; }
  int64_t at(int i, int j) const { return offset + i * row_stride + j * column_stride; }

  int64_t offset;
  int64_t row_stride;
  int64_t column_stride;
  unsigned rows = 0;
  unsigned columns = 0;
};

template <auto kMatrix, bool kPartial>
HWY_INLINE void evaluate_vector(const float* image, const Patch& patch, int64_t count, float* out,
                                int64_t stride) {
  constexpr int kSide = kMatrix.kSize;
  constexpr int kPoints = kMatrix.kPoints;
  const int64_t lanes = kPartial ? count : kLanes;
  Vector half_done[kSide][kPoints];
  LEHR_UNROLL
  for (int i = 0; i < kSide; ++i) {
    Vector row[kSide];
    const unsigned inside = patch.has_row(i) ? patch.columns : 0;
    LEHR_UNROLL
    for (int j = 0; j < kSide; ++j) {
      row[j] = HWY_LIKELY((inside >> j & 1) != 0) ? load(image + patch.at(i, j), lanes) : hn::Zero(kFloats);
    }
    evaluate<kMatrix>(row, half_done[i]);
  }
  LEHR_UNROLL
  for (int j = 0; j < kPoints; ++j) {
    Vector column[kSide];
    Vector points[kPoints];
    LEHR_UNROLL
    for (int i = 0; i < kSide; ++i) column[i] = half_done[i][j];
    evaluate<kMatrix>(column, points);
    LEHR_UNROLL
    for (int i = 0; i < kPoints; ++i, out += stride) store(points[i], out);
  }
}

// Transforms `count` channels of a patch into rows of `out` that lie `stride` apart, one for each point.
// The rows are `width` long, and zero after the channels.
template <auto kMatrix>
HWY_NOINLINE void evaluate_patch(const float* image, const Patch patch, int64_t count, int64_t width,
                                 float* out, int64_t stride) {
  int64_t c = 0;
  for (; c + kLanes <= count; c += kLanes)
    evaluate_vector<kMatrix, false>(image + c, patch, kLanes, out + c, stride);
  for (; c < width; c += kLanes) {
    evaluate_vector<kMatrix, true>(image + std::min(c, count), patch, std::max<int64_t>(count - c, 0),
                                   out + c, stride);
  }
}

template <auto kMatrix, bool kAccumulate, bool kPartial>
HWY_INLINE void combine_vector(const float* in, int64_t stride, int64_t count, float* image,
                               const Patch& patch) {
  constexpr int kSide = kMatrix.kSize;
  constexpr int kPoints = kMatrix.kPoints;
  const int64_t lanes = kPartial ? count : kLanes;
  Vector half_done[kPoints][kSide];
  LEHR_UNROLL
  for (int j = 0; j < kPoints; ++j) {
    Vector points[kPoints];
    LEHR_UNROLL
    for (int i = 0; i < kPoints; ++i, in += stride) points[i] = load(in);
    combine<kMatrix>(points, half_done[j]);
  }
  LEHR_UNROLL
  for (int i = 0; i < kSide; ++i) {
    if (!patch.has_row(i)) continue;
    Vector points[kPoints];
    Vector row[kSide];
    LEHR_UNROLL
    for (int j = 0; j < kPoints; ++j) points[j] = half_done[j][i];
    combine<kMatrix>(points, row);
    LEHR_UNROLL
    for (int j = 0; j < kSide; ++j) {
      if (HWY_UNLIKELY(!patch.has_column(j))) continue;
      float* to = image + patch.at(i, j);
      store(kAccumulate ? hn::Add(row[j], load(to, lanes)) : row[j], to, lanes);
    }
  }
}

// The transpose of evaluate_patch.
template <auto kMatrix, bool kAccumulate>
HWY_NOINLINE void combine_patch(const float* in, int64_t stride, int64_t count, float* image,
                                const Patch patch) {
  int64_t c = 0;
  for (; c + kLanes <= count; c += kLanes) {
    combine_vector<kMatrix, kAccumulate, false>(in + c, stride, kLanes, image + c, patch);
  }
  if (c < count) combine_vector<kMatrix, kAccumulate, true>(in + c, stride, count - c, image + c, patch);
}

// Walks the 4×4 tiles of a batch in order.
struct TileCursor {
  TileCursor(Extent tiles, int64_t index)
      : grid(tiles),
        image(index / (tiles.height * tiles.width)),
        row(index / tiles.width % tiles.height * kTileSide),
        column(index % tiles.width * kTileSide) {}

  HWY_INLINE Patch patch(const Shape& shape, const Lattice& lattice, int side) const {
    return {shape, image, lattice, row, column, side};
  }

  void advance() {
    column += kTileSide;
    if (column < grid.width * kTileSide) return;
    column = 0;
    row += kTileSide;
    if (row < grid.height * kTileSide) return;
    row = 0;
    ++image;
  }

  Extent grid;
  int64_t image;
  int64_t row;
  int64_t column;
};

// Transforms positions [first, first + width) of a pass's depth, which runs over its phases' padded channels,
// for `count` tiles. `out` is [point][tile][row_stride].
template <auto kMatrix>
void evaluate_tiles(const float* images, const Shape& shape, std::span<const Phase> phases, TileCursor tile,
                    int64_t count, int64_t first, int64_t width, float* out, int64_t row_stride,
                    int64_t point_stride) {
  const int64_t phase_depth = round_up(shape[3], kLine);
  const int64_t first_phase = first / phase_depth;
  for (int64_t t = 0; t < count; ++t, tile.advance()) {
    for (int64_t phase = first_phase, done = 0; done < width; ++phase) {
      const int64_t channel = first + done - phase * phase_depth;
      const int64_t run = std::min(width - done, phase_depth - channel);
      evaluate_patch<kMatrix>(images + channel, tile.patch(shape, phases[phase].pixels, kMatrix.kSize),
                              std::min(run, shape[3] - channel), run, out + t * row_stride + done,
                              point_stride);
      done += run;
    }
  }
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
