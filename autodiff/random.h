#pragma once

#include <lehr/ops/variable.h>

#include <optional>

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

  // For a part of a batch, whose examples are then to get the numbers that they get in the whole batch. This
  // takes the first axis of whatever is drawn to be the batch's. Folded keys keep it.
  struct Part {
    Tensor first;  // its first example's place, as an i64 scalar
    int64_t whole = 0;
  };
  Key for_part(const Part& part) const;
  const std::optional<Part>& part() const { return part_; }

  const Tensor& bits() const { return bits_; }

 private:
  Tensor bits_;
  std::optional<Part> part_;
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
