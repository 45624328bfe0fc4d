#include <lehr/ops/cpu/kernels.h>
#include <lehr/ops/cpu/targets.h>
#include <lehr/ops/cpu/threads.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lehr/ops/cpu/pool.cpp"
#include <hwy/foreach_target.h>
#include <lehr/ops/cpu/vector-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lehr::cpu::HWY_NAMESPACE {
namespace {

struct Span {
  int64_t begin;
  int64_t end;
};

// For each position along an axis of the result, the positions of the source that add up to it.
std::vector<Span> sources_along(Op op, int64_t results, int64_t sources, int64_t size, int64_t stride,
                                int64_t padding) {
  std::vector<Span> spans;
  for (int64_t i = 0; i < results; ++i) {
    const Span span = op == Op::pool ? Span{i * stride - padding, i * stride - padding + size}
                                     : Span{ceil_div(std::max<int64_t>(i + padding - size + 1, 0), stride),
                                            (i + padding) / stride + 1};
    spans.push_back({std::max<int64_t>(span.begin, 0), std::min(span.end, sources)});
  }
  return spans;
}

class Pool final : public Kernel {
 public:
  Pool(const Group& group, int threads)
      : source_(group.input_spec(0).shape), result_(group.last().shape()), threads_(threads) {
    const Op op = group.last().op();
    const auto& [size, stride, padding, scale] = group.last().primitive.get<Window>();
    rows_ = sources_along(op, result_[1], source_[1], size.height, stride.height, padding.height);
    columns_ = sources_along(op, result_[2], source_[2], size.width, stride.width, padding.width);
    scale_ = static_cast<float>(scale);
  }

  void run(const Operands& operands) const override {
    parallel_ranges(threads_, result_[0] * result_[1], 2 * result_[2] * result_[3],
                    [&](int64_t begin, int64_t end) {
                      for (int64_t line = begin; line < end; ++line)
                        run_line(operands.at(0), operands.at(1), line);
                    });
  }

 private:
  void run_line(const float* from, float* to, int64_t line) const {
    const int64_t channels = result_[3];
    const int64_t line_size = source_[2] * channels;
    const Span rows = rows_[line % result_[1]];
    const float* first_line = from + (line / result_[1] * source_[1] + rows.begin) * line_size;
    const Vector scale = splat(scale_);

    // Down the window first, which is contiguous whatever the channel count; then across it.
    float* summed = thread_scratch(line_size + 2 * kLanes);
    for (int64_t i = 0; i < line_size; i += kLanes) {
      Vector total = hn::Zero(kFloats);
      for (int64_t y = 0; y < rows.end - rows.begin; ++y) {
        total = hn::Add(total, load(first_line + y * line_size + i, line_size - i));
      }
      store(hn::Mul(total, scale), summed + i);
    }
    to += line * result_[2] * channels;
    for (const Span columns : columns_) {
      for (int64_t c = 0; c < channels; c += kLanes) {
        Vector total = hn::Zero(kFloats);
        for (int64_t x = columns.begin; x < columns.end; ++x)
          total = hn::Add(total, load(summed + x * channels + c));
        store(total, to + c, channels - c);
      }
      to += channels;
    }
  }

  Shape source_;
  Shape result_;
  int threads_;
  float scale_;
  std::vector<Span> rows_;
  std::vector<Span> columns_;
};

}  // namespace

KernelPtr new_pool(const Group& group, int threads) { return std::make_unique<Pool>(group, threads); }

}  // namespace lehr::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lehr::cpu {

HWY_EXPORT(new_pool);
KernelPtr make_pool(const Group& group, int threads) {
  return HWY_DYNAMIC_DISPATCH(new_pool)(group, threads);
}

}  // namespace lehr::cpu
#endif
