#include <lehr/train/run/buckets.h>

#include <lehr/autodiff/shaping.h>

namespace lehr {

Buckets::Buckets(const std::vector<Shape>& shapes) {
  constexpr int64_t kMostShared = 1 << 20;  // a larger tensor is a bucket by itself, and is not copied
  size_t bucket = 0;
  int64_t filled = 0;
  for (const Shape& shape : shapes) {
    if (filled > 0 && filled + shape.product() > kMostShared) {
      ++bucket;
      filled = 0;
    }
    places_.push_back({bucket, filled, shape});
    filled += shape.product();
  }
}

Tensors Buckets::pack(const Tensors& tensors) const {
  std::vector<Tensors> contents(places_.back().bucket + 1);
  for (size_t i = 0; i < places_.size(); ++i)
    contents[places_[i].bucket].push_back(reshape(tensors[i], {tensors[i].size()}));
  Tensors buckets;
  for (const Tensors& parts : contents) buckets.push_back(parts.size() == 1 ? parts[0] : concat(parts, 0));
  return buckets;
}

Tensors Buckets::unpack(const Tensors& buckets) const {
  Tensors tensors;
  for (const auto& [bucket, start, shape] : places_)
    tensors.push_back(reshape(slice(buckets[bucket], 0, start, start + shape.product()), shape));
  return tensors;
}

}  // namespace lehr
