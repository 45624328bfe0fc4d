#include <lehr/ops/tensor.h>

#include <lehr/ops/scalar/convert.h>
#include <lehr/ops/tensor_data.h>

#include <cstring>

namespace lehr {

Tensor allocate_tensor(const Spec& spec) {
  return Tensor(std::make_shared<TensorData>(spec, std::make_shared<Buffer>(spec.device, spec.bytes())));
}

void* memory_of(const Tensor& tensor) {
  const TensorData& data = tensor.data();
  require(data.buffer != nullptr,
          "this tensor (shape {}) was traced by compile and has no values: return it from the compiled "
          "function to read or keep it",
          data.spec.shape);
  return data.buffer->data();
}

Tensor Tensor::from_bytes(const Spec& spec, std::span<const std::byte> bytes) {
  check_shape("tensor", spec.shape);
  require(bytes.size() == spec.bytes(), "tensor: shape {} needs {} values but {} were given", spec.shape,
          spec.elements(), bytes.size() / size_of(spec.dtype));
  Tensor result = allocate_tensor(spec);
  backend_for(spec.device).upload(memory_of(result), bytes.data(), bytes.size());
  return result;
}

const TensorData& Tensor::data() const {
  require(defined(), "this Tensor is undefined: it was never given a value");
  return *data_;
}

const Spec& Tensor::spec() const { return data().spec; }

std::vector<std::byte> Tensor::bytes() const {
  const void* memory = memory_of(*this);
  std::vector<std::byte> result(spec().bytes());
  backend_for(device()).download(result.data(), memory, result.size());
  return result;
}

template <Element T>
std::vector<T> Tensor::values() const {
  const std::vector<std::byte> raw = bytes();
  std::vector<T> result(size());
  visit_dtype(dtype(), [&](auto stored) {
    for (size_t i = 0; i < result.size(); ++i) {
      std::memcpy(&stored, &raw[i * sizeof(stored)], sizeof(stored));
      result[i] = convert<T>(stored);
    }
  });
  return result;
}

template std::vector<float> Tensor::values() const;
template std::vector<double> Tensor::values() const;
template std::vector<int64_t> Tensor::values() const;
template std::vector<bool> Tensor::values() const;

double Tensor::item() const {
  require(size() == 1, "item: expected one element but the shape is {}", shape());
  return values()[0];
}

Tensor Tensor::to(Device target) const {
  return target == device() ? alias() : from_bytes({shape(), dtype(), target}, bytes());
}

Tensor Tensor::alias() const { return Tensor(std::make_shared<TensorData>(data())); }

bool Tensor::is_sole_owner() const { return data_.use_count() == 1 && data_->buffer.use_count() == 1; }

}  // namespace lehr
