#pragma once

#include <lehr/ops/variable.h>

namespace lehr {

// Names a stream of random numbers. The same key gives the same numbers on any device and thread count.
class Key {
 public:
  explicit Key(std::uint64_t seed);
  // From a key's own tensor, as when it is the argument of a compiled function.
  explicit Key(Tensor bits);

  // An independent key for each value of `data`.
  Key fold(int64_t data) const;
  Key fold(const Tensor& data) const;

  const Tensor& bits() const { return bits_; }

 private:
  Tensor bits_;
};

// Strictly between 0 and 1.
Tensor uniform(const Shape& shape, const Key& key, DType dtype = DType::f32);
Tensor normal(const Shape& shape, const Key& key, DType dtype = DType::f32);
Tensor normal_like(const Tensor& x, const Key& key);

// Hands out fresh keys, also on every call of a compiled function. Copies share the count.
class Generator {
 public:
  explicit Generator(std::uint64_t seed) : Generator(Key(seed)) {}
  explicit Generator(Key key);

  Key next() const;

 private:
  Key key_;
  Variable count_;
};

}  // namespace lehr
