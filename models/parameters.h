#pragma once

#include <lehr/autodiff/random.h>

#include <map>

namespace lehr {

using NamedTensors = std::map<std::string, Tensor>;

// Makes a model's weights and keeps them by name. Copies share the weights: `parameters / "stem"` is one that
// prefixes names with "stem.".
class Parameters {
 public:
  // New weights, drawn from the key.
  explicit Parameters(const Key& key, DType dtype = DType::f32);
  // Weights that are looked up in `stored` instead.
  explicit Parameters(NamedTensors stored, DType dtype = DType::f32);

  Parameters operator/(const std::string& name) const;
  Parameters operator/(int64_t index) const { return *this / std::to_string(index); }

  Variable add(const std::string& name, const Tensor& initial) const;
  // Starts between −bound and bound.
  Variable uniform(const std::string& name, const Shape& shape, double bound) const;

  // In the order they were made.
  const Variables& variables() const;
  const std::vector<std::string>& names() const;
  NamedTensors values() const;
  int64_t count() const;

 private:
  struct Store;

  Variable keep(const std::string& name, const Tensor& value) const;
  Tensor stored(const std::string& name, const Shape& shape) const;

  std::shared_ptr<Store> store_;
  std::string prefix_;
};

// The tensor of that name, or an error that says what is missing or misshapen.
Tensor find_tensor(const NamedTensors& tensors, const std::string& name, const Shape& shape);

}  // namespace lehr
