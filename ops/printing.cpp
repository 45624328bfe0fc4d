#include <lehr/ops/tensor.h>
#include <lehr/ops/tensor_data.h>

namespace lehr {
namespace {

constexpr int64_t kMostElementsInFull = 200;
constexpr int64_t kKeptAtEachEnd = 3;

class Printer {
 public:
  explicit Printer(const Tensor& tensor)
      : shape_(tensor.shape()), strides_(row_major_strides(shape_)), dtype_(tensor.dtype()) {
    if (dtype_ == DType::i64) {
      integers_ = tensor.values<int64_t>();
    } else {
      reals_ = tensor.values();
    }
    rows(0, 0);  // A first pass finds the column width.
  }

  std::string rows(int axis, int64_t offset) {
    if (axis == shape_.rank()) return cell(offset);
    const int inner_axes = shape_.rank() - 1 - axis;
    const std::string separator =
        inner_axes == 0 ? ", "
                        : "," + std::string(std::min(inner_axes, 2), '\n') + std::string(axis + 1, ' ');
    const bool abridged = shape_.product() > kMostElementsInFull && shape_[axis] > 2 * kKeptAtEachEnd;
    std::string text = "[";
    for (int64_t i = 0; i < shape_[axis]; ++i) {
      if (i > 0) text += separator;
      if (abridged && i == kKeptAtEachEnd) {
        text += "..." + separator;
        i = shape_[axis] - kKeptAtEachEnd;
      }
      text += rows(axis + 1, offset + i * strides_[axis]);
    }
    return text + "]";
  }

 private:
  std::string cell(int64_t offset) {
    const std::string text = dtype_ == DType::i64       ? fmt::format("{}", integers_[offset])
                             : dtype_ == DType::boolean ? fmt::format("{}", reals_[offset] != 0)
                                                        : fmt::format("{:.6g}", reals_[offset]);
    width_ = std::max(width_, text.size());
    return fmt::format("{:>{}}", text, width_);
  }

  Shape shape_;
  Strides strides_;
  DType dtype_;
  std::vector<double> reals_;
  std::vector<int64_t> integers_;
  size_t width_ = 0;
};

}  // namespace

std::string format_as(const Tensor& tensor) {
  if (!tensor.defined()) return "undefined";
  std::string heading = fmt::format("{}{}", tensor.dtype(), tensor.shape());
  if (!tensor.data().buffer) return heading + " (traced)";
  if (tensor.size() == 0) return heading;
  return heading + (tensor.rank() > 1 ? "\n" : " ") + Printer(tensor).rows(0, 0);
}

}  // namespace lehr
