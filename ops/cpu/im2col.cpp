#include <lehr/ops/cpu/custom_ops.h>
#include <lehr/ops/cpu/threads.h>

#include <cstring>

namespace lehr::cpu {
namespace {

// Each output pixel reads one contiguous run from each of a few image rows. im2col copies the runs out,
// and col2im adds them back. Both go through a zero-padded copy of the row, so neither tests for edges.
class Columns final : public Kernel {
 public:
  Columns(const Group& group, int threads)
      : to_images_(custom_op_of<Col2im>(group.last()) != nullptr),
        conv_(attribute_of<Convolution>(group)),
        images_(to_images_ ? group.last().shape() : group.input_spec(0).shape),
        windows_(to_images_ ? group.input_spec(0).shape : group.last().shape()),
        threads_(threads),
        row_size_(images_[2] * images_[3]),
        margin_(conv_.padding.width * images_[3]),
        run_(windows_[4] * windows_[5]),
        window_size_(windows_[3] * run_) {}

  void run(const Operands& operands) const override {
    const int64_t rows = (to_images_ ? images_ : windows_)[1];
    parallel_ranges(threads_, images_[0] * rows, windows_[2] * window_size_, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        to_images_ ? col2im(operands.at(0), operands.at(1), line / rows, line % rows)
                   : im2col(operands.at(0), operands.at(1), line / rows, line % rows);
      }
    });
  }

 private:
  static constexpr int64_t kPiece = 4;
  static constexpr int64_t kLongestScalarRun = 16;

  void im2col(const float* images, float* windows, int64_t image, int64_t y) const {
    const int64_t padded_size = row_size_ + 2 * margin_;
    float* padded = thread_scratch(windows_[3] * padded_size + kPiece);
    std::fill_n(padded, windows_[3] * padded_size, 0.0F);
    for (int64_t tap = 0; tap < windows_[3]; ++tap) {
      const int64_t row = y * conv_.stride.height + tap - conv_.padding.height;
      if (row < 0 || row >= images_[1]) continue;
      std::copy_n(images + (image * images_[1] + row) * row_size_, row_size_,
                  padded + tap * padded_size + margin_);
    }
    const int64_t taps = windows_[3];
    const int64_t run = run_;
    const int64_t advance = conv_.stride.width * images_[3];
    float* to = windows + (image * windows_[1] + y) * windows_[2] * window_size_;
    // Whole pieces spill into the next run, which then overwrites them. Only the line's end needs care.
    for (float* const end = to + windows_[2] * window_size_; to < end; padded += advance) {
      for (int64_t tap = 0; tap < taps; ++tap, to += run) {
        const float* from = padded + tap * padded_size;
        if (to + run + kPiece > end) {
          std::copy_n(from, run, to);
          continue;
        }
        for (int64_t i = 0; i < run; i += kPiece) std::memcpy(to + i, from + i, kPiece * sizeof(float));
      }
    }
  }

  void col2im(const float* windows, float* images, int64_t image, int64_t row) const {
    float* padded = thread_scratch(row_size_ + 2 * margin_);
    std::fill_n(padded, row_size_ + 2 * margin_, 0.0F);
    const int64_t columns = windows_[2];
    const int64_t window_size = window_size_;
    const int64_t advance = conv_.stride.width * images_[3];
    for (int64_t tap = 0; tap < windows_[3]; ++tap) {
      const int64_t top = row + conv_.padding.height - tap;
      const int64_t y = top / conv_.stride.height;
      if (top < 0 || top % conv_.stride.height != 0 || y >= windows_[1]) continue;
      const float* from = windows + (image * windows_[1] + y) * columns * window_size + tap * run_;
      if (run_ > kLongestScalarRun) {
        for (int64_t x = 0; x < columns; ++x) add_into(padded + x * advance, from + x * window_size, run_, 1);
        continue;
      }
      for (int64_t i = 0; i < run_; ++i) {
#pragma GCC unroll 4
        for (int64_t x = 0; x < columns; ++x) padded[x * advance + i] += from[x * window_size + i];
      }
    }
    std::copy_n(padded + margin_, row_size_, images + (image * images_[1] + row) * row_size_);
  }

  bool to_images_;
  Convolution conv_;
  Shape images_;
  Shape windows_;
  int threads_;
  int64_t row_size_;
  int64_t margin_;
  int64_t run_;
  int64_t window_size_;
};

}  // namespace

KernelPtr make_im2col(const Group& group, int threads) { return std::make_unique<Columns>(group, threads); }

}  // namespace lehr::cpu
