#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

// One example of the user's as the one or more examples that a model takes, and the way back. A model of
// patches takes an image as patches that overlap by half.
class Pieces {
 public:
  Pieces(const Dataset& data, int64_t index);

  int64_t count() const { return std::ssize(tops_) * std::ssize(lefts_); }
  void read(int64_t piece, std::span<float> values) const;

  // From a result for each piece, in order, to one of the original's shape.
  Example assemble(std::span<const float> results) const;

 private:
  Example blend(std::span<const float> results) const;

  const Dataset& data_;
  int64_t index_;
  RawArray original_;
  std::vector<int64_t> tops_ = {0};
  std::vector<int64_t> lefts_ = {0};
};

}  // namespace lehr
