#include <lehr/train/data/dataset.h>

#include <lehr/autodiff/creation.h>
#include <lehr/train/data/example_cache.h>
#include <lehr/train/data/fit_units.h>
#include <lehr/train/data/npy.h>
#include <lehr/train/data/shuffle.h>

#include <cmath>
#include <numeric>

namespace lehr {
namespace {

RawArray array_of(const Tensor& tensor) {
  const auto bytes = std::make_shared<const std::vector<std::byte>>(tensor.bytes());
  return {tensor.shape(),
          number_type_of(tensor.dtype()),
          {bytes, {reinterpret_cast<const char*>(bytes->data()), bytes->size()}}};
}

RawArray cut(const RawArray& pixels, int axis, int64_t size, double where) {
  const auto places = static_cast<double>(pixels.shape()[axis] - size + 1);
  return pixels.sliced(axis, static_cast<int64_t>(where * places), size);
}

std::vector<int64_t> fixed_permutation(int64_t size) { return Shuffle(size, size, 0).indices(0); }

}  // namespace

Dataset::Dataset(Collection collection, const Shape& example, Fit fit, bool any_size)
    : collection_(std::make_shared<const Collection>(std::move(collection))), example_(example), fit_(fit) {
  check_examples(any_size);
  int64_t places = 0;
  for (int64_t index = 0; fit == Fit::resize && index < size(); ++index)
    places = std::max(places, collection_->place_of(index) + 1);
  for (auto& cache : resized_) cache = std::make_shared<ExampleCache>(places);
}

Dataset::Dataset(const Collection& collection) : Dataset(collection, collection[0].shape(), Fit::exact) {}

Dataset::Dataset(const Tensor& examples) : Dataset(collect_array(array_of(examples))) {}

void Dataset::check_examples(bool any_size) const {
  for (const auto& [first, count] : collection_->groups()) {
    const Shape shape = (*collection_)[first].shape();
    const std::string name = collection_->files.empty() ? "each example" : collection_->files[first];
    const bool convertible = is_images() && shape.rank() == 3 && can_convert_channels(shape[2], example_[2]);
    require(convertible || shape == example_, "the model takes examples of shape {}, but {} has shape {}",
            example_, name, shape);
    require(any_size || fit_ != Fit::exact ||
                shape.without(shape.rank() - 1) == example_.without(shape.rank() - 1),
            "the model takes images of {0}×{1}, but {2} is {3}×{4}: give `size={0}x{1}` to resize, or "
            "`patch={0}x{1}` to work piece by piece",
            example_[0], example_[1], name, shape[0], shape[1]);
    require(any_size || fit_ != Fit::patch || (shape[0] >= example_[0] && shape[1] >= example_[1]),
            "{} is {}×{}, smaller than a patch of {}×{}", name, shape[0], shape[1], example_[0], example_[1]);
  }
}

void Dataset::read(int64_t index, std::span<float> values, const Variation& variation) const {
  RawArray stored = (*collection_)[index];
  if (!is_images()) return stored.read(values);
  if (fit_ == Fit::patch)
    stored = cut(cut(stored, 0, example_[0], variation.top), 1, example_[1], variation.left);
  if (variation.flip) stored = stored.reversed(1);
  if (stored.shape() == example_) return read_pixels(stored, values);
  const auto convert = [&](std::span<float> result) {
    const Example image = resized(with_channels(read_pixels(stored), example_[2]), example_[0], example_[1]);
    std::ranges::copy(image.values, result.begin());
  };
  if (stored.shape().range(0, 2) == example_.range(0, 2)) return convert(values);
  resized_[variation.flip ? 1 : 0]->read(collection_->place_of(index), values, convert);
}

Tensor Dataset::batch(std::span<const int64_t> indices) const {
  const size_t each = example_.product();
  std::vector<float> values(indices.size() * each);
  for (size_t i = 0; i < indices.size(); ++i) read(indices[i], std::span(values).subspan(i * each, each));
  return Tensor::from(values, example_.inserted(0, std::ssize(indices)));
}

Tensor Dataset::rows(int64_t first, int64_t count) const {
  std::vector<int64_t> indices(count);
  std::iota(indices.begin(), indices.end(), first);
  return batch(indices);
}

Tensor Dataset::labels(std::span<const int64_t> indices) const {
  require(!classes().empty(),
          "this data has no labels: keep images in a subfolder for each class, or give `labels`");
  std::vector<int64_t> labels;
  for (const int64_t index : indices) labels.push_back(collection_->label_of(index));
  return Tensor::from(labels, {std::ssize(labels)});
}

Tensor Dataset::labels() const { return labels(arange(size()).values<int64_t>()); }

Dataset Dataset::subset(std::span<const int64_t> indices) const {
  Dataset part = *this;
  part.collection_ = std::make_shared<const Collection>(collection_->subset(indices));
  return part;
}

Dataset Dataset::shuffled(int64_t count) const {
  require(count >= 0 && count <= size(), "cannot choose {} of {} examples", count, size());
  const std::vector<int64_t> order = fixed_permutation(size());
  return subset(std::span(order).first(count));
}

std::pair<Dataset, Dataset> Dataset::split(int64_t count) const {
  require(count >= 0 && count < size(), "cannot hold out {} of {} examples", count, size());
  std::vector<int64_t> order = fixed_permutation(size());
  const std::span rest = std::span(order).subspan(count);
  std::ranges::sort(rest, {}, [&](int64_t index) { return collection_->place_of(index); });
  return {subset(rest), subset(std::span(order).first(count))};
}

bool Dataset::has_gaps(int64_t index) const {
  if (is_images()) return false;
  std::vector<float> row(example_[0]);
  read(index, row);
  return std::ranges::any_of(row, [](float value) { return std::isnan(value); });
}

Dataset Dataset::complete() const {
  if (is_images()) return *this;
  std::vector<int64_t> indices;
  for (int64_t index = 0; index < size(); ++index) {
    if (!has_gaps(index)) indices.push_back(index);
  }
  return std::ssize(indices) == size() ? *this : subset(indices);
}

Units Dataset::units(const Kinds& kinds) const {
  return is_images() ? Units{.unit_range = collection_->unit_range, .fit = fit_}
                     : fit_units(*collection_, kinds);
}

std::string Dataset::fingerprint() const {
  return fmt::format("{} of shape {}, checksum {:08x}", size(), example_, collection_->checksum());
}

}  // namespace lehr
