#pragma once

#include <lehr/ops/tensor.h>

namespace lehr {

// Packs many tensors into a few vectors of some megabytes, since each message between ranks has a fixed cost.
class Buckets {
 public:
  explicit Buckets(const std::vector<Shape>& shapes);

  Tensors pack(const Tensors& tensors) const;
  Tensors unpack(const Tensors& buckets) const;

 private:
  struct Place {
    size_t bucket;
    int64_t start;
    Shape shape;
  };

  std::vector<Place> places_;
};

}  // namespace lehr
