#pragma once

#include <lehr/models/model.h>
#include <lehr/train/data/array.h>

namespace lehr {

// Examples of one shape: images as H,W,C, or the rows of a table. They keep the file's type until batched.
// Integer pixels map to [0, 1]; reals are taken as they are.
class Dataset {
 public:
  // `expected` is the shape of a model's examples, if known. It lets a file hold a single example.
  explicit Dataset(RawArray array, const std::optional<Shape>& expected = std::nullopt);
  explicit Dataset(const Tensor& examples);

  int64_t size() const { return array_.shape[0]; }
  Shape example() const { return array_.shape.without(0); }
  bool is_images() const { return array_.shape.rank() == 4; }

  // On the default device, in f32.
  Tensor batch(std::span<const int64_t> indices) const;
  Tensor rows(int64_t first, int64_t count) const;

  // Takes a tensor with one entry per example back to the layout that the file had.
  Tensor in_original_layout(const Tensor& examples) const;

  // Tables are standardised, and images are not.
  Units units() const;

  // Changes if the data does.
  std::string fingerprint() const;

 private:
  void arrange(const std::optional<Shape>& expected);
  void check_values();

  RawArray array_;
  Shape original_shape_;
  bool channels_first_ = false;
  double full_scale_ = 1;  // what a value is divided by
  bool unit_range_ = false;
};

Dataset load_dataset(const Path& path, const std::optional<Shape>& expected = std::nullopt);

// The Fashion-MNIST images that come with lehr: `part` is "train" or "test".
Path bundled_images(const std::string& part);

}  // namespace lehr
