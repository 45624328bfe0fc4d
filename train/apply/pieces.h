#pragma once

#include <lehr/models/inference/cuts.h>
#include <lehr/train/data/dataset.h>

namespace lehr {

// How images are divided for a model.
struct Cutting {
  bool by_channel = false;     // a grey model takes red, green and blue as an image each
  bool ignores_alpha = false;  // the colours are taken as they are, rather than laid on white
  // For axis 0 or 1 of an image. By default, the data's patches or the whole.
  std::function<Cuts(int axis, int64_t side)> along;
};

// One example of the user's as the one or more examples that a model takes, and the way back.
class Pieces {
 public:
  Pieces(const Dataset& data, int64_t index, const Cutting& cutting);

  int64_t index() const { return index_; }
  int64_t count() const { return planes_ * rows_.count() * columns_.count(); }
  const Shape& shape() const { return shape_; }
  void read(int64_t piece, std::span<float> values) const;

  // A result for each piece is blended into one of the original's shape.
  void add(int64_t piece, std::span<const float> result);
  Example assemble() &&;

 private:
  struct Place {
    int64_t plane;
    int64_t row;
    int64_t column;
  };
  Place place_of(int64_t piece) const;

  const Dataset& data_;
  int64_t index_;
  RawArray original_;  // less any alpha that is ignored
  Shape canvas_;       // what is cut up: the original, perhaps resized, in the channels that are worked on
  Shape shape_;
  int64_t planes_ = 1;
  Cuts rows_;
  Cuts columns_;
  std::vector<float> result_;
};

// A result at the working size and channels, in those of the original.
Example shaped_like(const RawArray& original, Example result);

}  // namespace lehr
