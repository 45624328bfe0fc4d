#pragma once

#include <lehr/models/model.h>
#include <lehr/train/data/collection.h>
#include <lehr/train/data/kinds.h>

namespace lehr {

// One way of presenting an image.
struct Variation {
  bool flip = false;  // left to right
  double top = 0.5;   // where a patch lies, from 0 up to 1
  double left = 0.5;
};

class ExampleCache;

// Examples of one shape, as a model sees them: images as H,W,C, or the rows of a table. They keep the file's
// type until batched. Integer pixels map to [0, 1]; reals are taken as they are. Copies share the examples.
class Dataset {
 public:
  // Refuses examples that `fit` and a change of channels cannot bring to the shape `example`.
  Dataset(Collection collection, const Shape& example, Fit fit, bool any_size = false);
  // Of examples that are all alike.
  explicit Dataset(const Collection& collection);
  explicit Dataset(const Tensor& examples);

  int64_t size() const { return collection_->size(); }
  const Shape& example() const { return example_; }
  bool is_images() const { return example_.rank() == 3; }
  Fit fit() const { return fit_; }
  // The same examples, under the same indices, as the files hold them.
  const Collection& collection() const { return *collection_; }

  // On the default device, in f32. A patch is the middle one.
  Tensor batch(std::span<const int64_t> indices) const;
  Tensor rows(int64_t first, int64_t count) const;

  // The same on the host, and from any thread.
  void read(int64_t index, std::span<float> values, const Variation& variation = {}) const;

  // Empty if the data has no labels.
  const std::vector<std::string>& classes() const { return collection_->labels.classes; }
  // Places in classes(), as i64.
  Tensor labels(std::span<const int64_t> indices) const;
  Tensor labels() const;  // of all the examples

  // These examples in this order.
  Dataset subset(std::span<const int64_t> indices) const;
  // `count` examples in a random order: the same one every time.
  Dataset shuffled(int64_t count) const;
  // The rest, and those.
  std::pair<Dataset, Dataset> split(int64_t count) const;

  // The rows of a table that have no gaps, or all the images.
  Dataset complete() const;
  bool has_gaps(int64_t index) const;

  // A table's are fitted to its columns. Images are taken as they are.
  Units units(const Kinds& kinds = {}) const;

  // Changes if the collection's values, order or labels do.
  std::string fingerprint() const;

 private:
  void check_examples(bool any_size) const;

  std::shared_ptr<const Collection> collection_;
  Shape example_;
  Fit fit_;
  std::array<std::shared_ptr<ExampleCache>, 2> resized_;  // as they are and flipped, by their place
};

// A file, a folder, or the name of a built-in set. docs/data.md lists the formats.
Dataset load_dataset(const Path& path, const DataOptions& options = {});

// Whether a name such as moons stands for a built-in set, as it does unless `folder` has data of that name.
bool is_builtin_data(const std::string& name, const Path& folder = ".");

// `options`, completed so that they read data in the form that this model takes.
DataOptions options_for(const Model& model, DataOptions options = {});

// The Fashion-MNIST images that come with lehr: `part` is "train" or "test".
Path bundled_images(const std::string& part);

}  // namespace lehr
