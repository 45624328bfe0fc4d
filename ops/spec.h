#pragma once

#include <lehr/ops/device.h>
#include <lehr/ops/dtype.h>
#include <lehr/ops/shape.h>

namespace lehr {

// Everything about a tensor but its values.
struct Spec {
  Shape shape;
  DType dtype = DType::f32;
  Device device = default_device();

  int64_t elements() const { return shape.product(); }
  size_t bytes() const { return static_cast<size_t>(elements()) * size_of(dtype); }
  Spec with(const Shape& other) const { return {other, dtype, device}; }
  Spec with(DType other) const { return {shape, other, device}; }
  bool operator==(const Spec&) const = default;
};

inline std::string format_as(const Spec& spec) {
  return fmt::format("{}{} on {}", spec.dtype, spec.shape, spec.device);
}

}  // namespace lehr
