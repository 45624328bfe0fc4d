// Transpose, slice, pad and concat are all copies between strided views.

#include <hwy/highway.h>
#include <lehr/ops/compile/layout.h>
#include <lehr/ops/compile/views.h>
#include <lehr/ops/cpu/kernels.h>
#include <lehr/ops/cpu/threads.h>

namespace lehr::cpu {
namespace {

constexpr int64_t kBlockSide = 64;

// Both arrays are touched in whole runs. Only the buffer between them, whose stride is kind to the cache, is
// not.
void transpose_block(const float* from, int64_t from_stride, float* to, int64_t to_stride, int64_t rows,
                     int64_t columns) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::Full128<float> four;
  std::array<std::array<float, kBlockSide + 16>, kBlockSide> buffer;
  const int64_t whole_columns = columns / 4 * 4;
  const int64_t whole_rows = rows / 4 * 4;
  for (int64_t column = 0; column < whole_columns; column += 4) {
    const float* source = from + column * from_stride;
    for (int64_t row = 0; row < whole_rows; row += 4) {
      __builtin_prefetch(source + (8 + row / 4 % 4) * from_stride + row / 16 * 16);
      float square[16];
      hn::StoreInterleaved4(hn::LoadU(four, source + row), hn::LoadU(four, source + from_stride + row),
                            hn::LoadU(four, source + 2 * from_stride + row),
                            hn::LoadU(four, source + 3 * from_stride + row), four, square);
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) hn::StoreU(hn::LoadU(four, square + 4 * i), four, &buffer[row + i][column]);
    }
  }
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = row < whole_rows ? whole_columns : 0; column < columns; ++column) {
      buffer[row][column] = from[column * from_stride + row];
    }
    std::copy_n(buffer[row].begin(), columns, to + row * to_stride);
  }
}

// A copy as a stack of planes: the last axis, and the one along which the source is densest.
template <class T>
class PlaneCopy {
 public:
  explicit PlaneCopy(const Move& move) : from_first_(move.from.first), to_first_(move.to.first) {
    Layout layout(move.shape, {move.from.strides, move.to.strides});
    if (layout.shape.rank() == 1) {
      layout.shape = layout.shape.inserted(0, 1);
      for (Strides& strides : layout.strides) strides = strides.inserted(0, 0);
    }
    const int last = std::max(layout.shape.rank() - 1, 1);  // The max is for GCC's bounds warning.
    const Strides& from = layout.strides[0];
    const Strides& to = layout.strides[1];
    const int across = static_cast<int>(std::min_element(from.begin(), from.end() - 1) - from.begin());
    rows_ = {layout.shape[across], from[across], to[across]};
    columns_ = {layout.shape[last], from[last], to[last]};
    planes_ = layout.shape.without(last).without(across);
    from_ = from.without(last).without(across);
    to_ = to.without(last).without(across);
  }

  void run(const T* from, T* to, int threads) const {
    const bool dense = columns_.from == 1 && columns_.to == 1;
    const int64_t width = dense ? 4096 : kBlockSide;
    const int64_t blocks_down = ceil_div(rows_.size, kBlockSide);
    const int64_t blocks = blocks_down * ceil_div(columns_.size, width);
    const int64_t block_size = std::min(rows_.size, kBlockSide) * std::min(columns_.size, width);
    parallel_ranges(threads, planes_.product() * blocks, block_size, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t plane = task / blocks;
        const int64_t row = task % blocks % blocks_down * kBlockSide;
        const int64_t column = task % blocks / blocks_down * width;
        copy_block(
            from + from_first_ + offset_of(plane, planes_, from_) + row * rows_.from + column * columns_.from,
            to + to_first_ + offset_of(plane, planes_, to_) + row * rows_.to + column * columns_.to,
            std::min(kBlockSide, rows_.size - row), std::min(width, columns_.size - column), dense);
      }
    });
  }

 private:
  struct Axis {
    int64_t size;
    int64_t from;
    int64_t to;
  };

  void copy_block(const T* from, T* to, int64_t rows, int64_t columns, bool dense) const {
    if (dense) {
      for (int64_t row = 0; row < rows; ++row)
        std::copy_n(from + row * rows_.from, columns, to + row * rows_.to);
      return;
    }
    const Axis down = rows_;
    const Axis across = columns_;
    if constexpr (std::same_as<T, float>) {
      if (down.from == 1 && across.to == 1)
        return transpose_block(from, across.from, to, down.to, rows, columns);
    }
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        to[row * down.to + column * across.to] = from[row * down.from + column * across.from];
      }
    }
  }

  int64_t from_first_;
  int64_t to_first_;
  Axis rows_{};
  Axis columns_{};
  Shape planes_;
  Strides from_;
  Strides to_;
};

template <class T>
class Copy final : public Kernel {
 public:
  Copy(const Group& group, int threads)
      : output_(group.inputs.size()),
        zeros_(group.last().op() == Op::pad ? group.last().spec.elements() : 0),
        threads_(threads) {
    for (const Move& move : moves_of(group)) {
      if (move.shape.product() > 0) copies_.emplace_back(move.input, move);
    }
  }

  void run(const Operands& operands) const override {
    T* out = operands.at<T>(output_);
    parallel_ranges(threads_, zeros_, 1,
                    [&](int64_t begin, int64_t end) { std::fill(out + begin, out + end, T{}); });
    for (const auto& [input, copy] : copies_) copy.run(operands.at<T>(input), out, threads_);
  }

 private:
  size_t output_;
  int64_t zeros_;
  int threads_;
  std::vector<std::pair<int, PlaneCopy<T>>> copies_;
};

}  // namespace

KernelPtr make_copy(const Group& group, int threads) {
  return visit_dtype(group.last().spec.dtype,
                     [&]<class T>(T) -> KernelPtr { return std::make_unique<Copy<T>>(group, threads); });
}

}  // namespace lehr::cpu
