// Winograd's transforms of one tile, a vector of channels at a time. Highway includes this once per target.
#if defined(LEHR_WINOGRAD_TRANSFORMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LEHR_WINOGRAD_TRANSFORMS_INL_H
#undef LEHR_WINOGRAD_TRANSFORMS_INL_H
#else
#define LEHR_WINOGRAD_TRANSFORMS_INL_H
#endif

#include <lehr/ops/cpu/vector-inl.h>
#include <lehr/ops/cpu/winograd/matrices.h>
#include <lehr/ops/cpu/winograd/tiles.h>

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

// The two-dimensional transforms stay out of line and step their pointers. Inlined into a loop, their 72
// addresses are all worked out beforehand and spilled, which costs more than the arithmetic.
template <class T>
HWY_INLINE void step(T*& pointer, int64_t stride) {
  pointer += stride;
  asm("" : "+r"(pointer));
}

template <auto kMatrix, bool kPartial>
HWY_NOINLINE void evaluate_vector(const float* corner, const Patch& patch, int64_t count, float* out,
                                  int64_t stride) {
  constexpr int kSide = kMatrix.kSize;
  constexpr int kPoints = kMatrix.kPoints;
  const int64_t lanes = kPartial ? count : kLanes;
  const int64_t across = patch.column_stride;
  const int64_t lead = patch.lead;
  const unsigned rows = patch.rows;
  const unsigned columns = patch.columns;
  Vector half_done[kSide][kPoints];
  LEHR_UNROLL
  for (int i = 0; i < kSide; ++i, step(corner, patch.row_stride)) {
    Vector row[kSide];
    const unsigned inside = (rows >> i & 1) != 0 ? columns : 0;
    const float* from = corner;
    LEHR_UNROLL
    for (int j = 0; j < kSide; ++j, step(from, across)) {
      if (j >= kSide - kTileSide - 1) __builtin_prefetch(from + lead);
      row[j] = HWY_LIKELY((inside >> j & 1) != 0) ? load(from, lanes) : hn::Zero(kFloats);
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
    for (int i = 0; i < kPoints; ++i, step(out, stride)) store(points[i], out);
  }
}

// Transforms `count` channels of a patch into rows of `out` that lie `stride` apart, one for each point.
// The rows are `width` long, and zero after the channels.
template <auto kMatrix>
HWY_INLINE void evaluate_patch(const float* image, const Patch& patch, int64_t count, int64_t width,
                               float* out, int64_t stride) {
  const float* corner = image + patch.offset;
  int64_t c = 0;
  for (; c + kLanes <= count; c += kLanes)
    evaluate_vector<kMatrix, false>(corner + c, patch, kLanes, out + c, stride);
  for (; c < width; c += kLanes) {
    evaluate_vector<kMatrix, true>(corner + std::min(c, count), patch, std::max<int64_t>(count - c, 0),
                                   out + c, stride);
  }
}

template <auto kMatrix, bool kAccumulate, bool kPartial>
HWY_NOINLINE void combine_vector(const float* in, int64_t stride, int64_t count, float* corner,
                                 const Patch& patch) {
  constexpr int kSide = kMatrix.kSize;
  constexpr int kPoints = kMatrix.kPoints;
  const int64_t lanes = kPartial ? count : kLanes;
  Vector half_done[kPoints][kSide];
  LEHR_UNROLL
  for (int j = 0; j < kPoints; ++j) {
    Vector points[kPoints];
    LEHR_UNROLL
    for (int i = 0; i < kPoints; ++i, step(in, stride)) points[i] = load(in);
    combine<kMatrix>(points, half_done[j]);
  }
  const Patch own = patch;  // Stores cannot alias a copy.
  LEHR_UNROLL
  for (int i = 0; i < kSide; ++i, step(corner, own.row_stride)) {
    if (HWY_UNLIKELY((own.rows >> i & 1) == 0)) continue;
    Vector points[kPoints];
    Vector row[kSide];
    LEHR_UNROLL
    for (int j = 0; j < kPoints; ++j) points[j] = half_done[j][i];
    combine<kMatrix>(points, row);
    float* to = corner;
    LEHR_UNROLL
    for (int j = 0; j < kSide; ++j, step(to, own.column_stride)) {
      __builtin_prefetch(to + own.lead, 1);
      if (HWY_LIKELY((own.columns >> j & 1) != 0))
        store(kAccumulate ? hn::Add(row[j], load(to, lanes)) : row[j], to, lanes);
    }
  }
}

// The transpose of evaluate_patch.
template <auto kMatrix, bool kAccumulate>
HWY_INLINE void combine_patch(const float* in, int64_t stride, int64_t count, float* image,
                              const Patch& patch) {
  float* corner = image + patch.offset;
  int64_t c = 0;
  for (; c + kLanes <= count; c += kLanes) {
    combine_vector<kMatrix, kAccumulate, false>(in + c, stride, kLanes, corner + c, patch);
  }
  if (c < count) combine_vector<kMatrix, kAccumulate, true>(in + c, stride, count - c, corner + c, patch);
}

// Transformed tiles as [slab][point][tile][depth within the slab].
struct Slabs {
  int64_t slab_stride() const { return points * point_stride; }

  float* data;
  int64_t depth;
  int64_t point_stride;
  int64_t points;
};

// Transforms positions [first, first + width) of a pass's depth, which runs over its phases' padded channels.
template <auto kMatrix>
void evaluate_tiles(const float* images, const std::vector<Patches>& phases, TileCursor tile, int64_t count,
                    int64_t first, int64_t width, const Slabs& out) {
  const int64_t channels = phases[0].channels();
  const int64_t phase_depth = round_up(channels, kLine);
  const int64_t first_phase = first / phase_depth;
  TileCursor later = tile;
  for (int64_t lead = 0; lead < kLeadChannels; lead += width) later.advance();
  for (int64_t t = 0; t < count; ++t, tile.advance(), later.advance()) {
    int64_t phase = first_phase;
    int64_t channel = first - phase * phase_depth;
    float* slab = out.data + t * out.depth;
    for (int64_t done = 0, in_slab = 0; done < width;) {
      const int64_t run = std::min({width - done, phase_depth - channel, out.depth - in_slab});
      evaluate_patch<kMatrix>(images + channel, phases[phase].at(tile, later),
                              std::min(run, channels - channel), run, slab + in_slab, out.point_stride);
      done += run;
      channel += run;
      in_slab += run;
      if (channel == phase_depth) {
        channel = 0;
        ++phase;
      }
      if (in_slab == out.depth) {
        in_slab = 0;
        slab += out.slab_stride();
      }
    }
  }
}

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
