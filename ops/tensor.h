#pragma once

#include <lehr/ops/error.h>
#include <lehr/ops/spec.h>

#include <memory>
#include <span>
#include <vector>

namespace lehr {

struct TensorData;

// An immutable row-major array. Copies are cheap and share the values.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(std::shared_ptr<const TensorData> data) : data_(std::move(data)) {}

  // Copies `spec.bytes()` bytes from the host.
  static Tensor from_bytes(const Spec& spec, std::span<const std::byte> bytes);

  template <Element T>
  static Tensor from(const std::vector<T>& values, const Shape& shape) {
    if constexpr (std::same_as<T, bool>) {
      const std::vector<char> unpacked(values.begin(), values.end());
      return from_bytes({shape, DType::boolean}, std::as_bytes(std::span(unpacked)));
    } else {
      return from_bytes({shape, kDTypeOf<T>}, std::as_bytes(std::span(values)));
    }
  }

  bool defined() const { return data_ != nullptr; }
  const Spec& spec() const;
  const Shape& shape() const { return spec().shape; }
  DType dtype() const { return spec().dtype; }
  Device device() const { return spec().device; }
  int rank() const { return shape().rank(); }
  int64_t size() const { return spec().elements(); }
  int64_t size(int axis) const { return shape()[resolve_axis("size", axis, shape())]; }

  // Reading values throws while `compile` is tracing the function that made them.
  std::vector<std::byte> bytes() const;
  double item() const;

  // The values in row-major order, converted to T.
  template <Element T = double>
  std::vector<T> values() const;

  // A copy on another device, through which no gradient flows.
  Tensor to(Device target) const;

  // The same values under a new identity, which no tape has seen.
  Tensor alias() const;
  const void* identity() const { return data_.get(); }

  // For the engine: see tensor_data.h.
  const TensorData& data() const;
  bool is_sole_owner() const;

 private:
  std::shared_ptr<const TensorData> data_;
};

using Tensors = std::vector<Tensor>;

// Nested rows under a line such as "f32[2, 3]"; long axes are abridged.
std::string format_as(const Tensor& tensor);

}  // namespace lehr
