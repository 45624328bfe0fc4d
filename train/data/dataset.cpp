#include <lehr/train/data/dataset.h>

#include <crc32c/crc32c.h>
#include <lehr/autodiff/creation.h>
#include <lehr/train/data/npy.h>
#include <lehr/train/data/shuffle.h>

#include <cmath>
#include <limits>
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

}  // namespace

Dataset::Dataset(Collection collection, const Shape& example, Fit fit, bool any_size)
    : collection_(std::make_shared<const Collection>(std::move(collection))), example_(example), fit_(fit) {
  check_examples(any_size);
}

Dataset::Dataset(const Collection& collection) : Dataset(collection, collection[0].shape(), Fit::exact) {}

Dataset::Dataset(const Tensor& examples) : Dataset(collect_array(array_of(examples))) {}

void Dataset::check_examples(bool any_size) const {
  int64_t first = 0;
  for (const RawArray& block : collection_->blocks()) {
    const Shape shape = block.shape().without(0);
    const std::string name = collection_->files.empty() ? "each example" : collection_->files[first];
    const bool convertible = is_images() && shape.rank() == 3 && can_convert_channels(shape[2], example_[2]);
    require(convertible || shape == example_, "the model takes examples of shape {}, but {} has shape {}",
            example_, name, shape);
    require(any_size || fit_ != Fit::exact ||
                shape.without(shape.rank() - 1) == example_.without(shape.rank() - 1),
            "the model takes images of {0}×{1}, but {2} is {3}×{4}: give --size {0}x{1} to resize, or "
            "--patch {0}x{1} "
            "to work piece by piece",
            example_[0], example_[1], name, shape[0], shape[1]);
    require(any_size || fit_ != Fit::patch || (shape[0] >= example_[0] && shape[1] >= example_[1]),
            "{} is {}×{}, smaller than a patch of {}×{}", name, shape[0], shape[1], example_[0], example_[1]);
    first += block.shape()[0];
  }
}

int64_t Dataset::place_of(int64_t index) const {
  require(index >= 0 && index < size(), "there is no example {} among {}", index, size());
  return subset_ ? (*subset_)[index] : index;
}

void Dataset::read(int64_t index, std::span<float> values, const Variation& variation) const {
  RawArray stored = (*collection_)[place_of(index)];
  if (!is_images()) return stored.read(values);
  if (fit_ == Fit::patch)
    stored = cut(cut(stored, 0, example_[0], variation.top), 1, example_[1], variation.left);
  if (variation.flip) stored = stored.reversed(1);
  if (stored.shape() == example_) return read_pixels(stored, values);
  const Example image = resized(with_channels(read_pixels(stored), example_[2]), example_[0], example_[1]);
  std::ranges::copy(image.values, values.begin());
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
          "this data has no labels: keep images in a subfolder for each class, or give --labels");
  std::vector<int64_t> labels;
  for (const int64_t index : indices) labels.push_back(collection_->labels.of_example[place_of(index)]);
  return Tensor::from(labels, {std::ssize(labels)});
}

Tensor Dataset::labels() const { return labels(arange(size()).values<int64_t>()); }

Dataset Dataset::shuffled(int64_t count) const {
  require(count >= 0 && count <= size(), "cannot choose {} of {} examples", count, size());
  std::vector<int64_t> order = Shuffle(size(), size(), 0).indices(0);
  order.resize(count);
  for (int64_t& index : order) index = place_of(index);
  Dataset part = *this;
  part.subset_ = std::make_shared<std::vector<int64_t>>(std::move(order));
  return part;
}

std::pair<Dataset, Dataset> Dataset::split(int64_t count) const {
  require(count >= 0 && count < size(), "cannot hold out {} of {} examples", count, size());
  std::vector<int64_t> order = *shuffled(size()).subset_;
  std::sort(order.begin() + count, order.end());
  std::pair parts(*this, *this);
  parts.first.subset_ = std::make_shared<std::vector<int64_t>>(order.begin() + count, order.end());
  parts.second.subset_ = std::make_shared<std::vector<int64_t>>(order.begin(), order.begin() + count);
  return parts;
}

Units Dataset::units() const {
  if (is_images()) return {.unit_range = collection_->unit_range, .fit = fit_};
  std::vector<std::string> names(example_[0]);
  for (const Column& column : collection_->columns) {
    if (column.feature) names[*column.feature] = column.name;
  }

  // Welford's running mean and sum of squared deviations.
  std::vector<double> row(names.size());
  std::vector<double> mean(names.size());
  std::vector<double> spread(names.size());
  for (int64_t index = 0; index < size(); ++index) {
    (*collection_)[place_of(index)].read(std::span(row));
    for (size_t column = 0; column < row.size(); ++column) {
      const double deviation = row[column] - mean[column];
      mean[column] += deviation / static_cast<double>(index + 1);
      spread[column] += deviation * (row[column] - mean[column]);
    }
  }
  for (size_t column = 0; column < row.size(); ++column) {
    spread[column] = std::sqrt(spread[column] / static_cast<double>(size()));
    const double rounding = std::abs(mean[column]) * std::numeric_limits<float>::epsilon();
    // What arithmetic in f64 leaves of a constant is still a constant.
    if (spread[column] < 1e-6 * rounding) spread[column] = 0;
    require(spread[column] == 0 || spread[column] > 4 * rounding,
            "column {} varies by only {:g} around {:g}, which f32 cannot tell apart: subtract its mean first",
            names[column].empty() ? fmt::format("{} (counted from 0)", column) : names[column],
            spread[column], mean[column]);
  }
  if (!collection_->has_header) names.clear();
  return {.shift = tensor(mean), .scale = tensor(spread), .columns = names};
}

std::string Dataset::fingerprint() const {
  std::uint32_t sum = 0;
  const auto add = [&](const void* bytes, size_t count) {
    sum = crc32c::Extend(sum, static_cast<const std::uint8_t*>(bytes), count);
  };
  // How images are grouped in blocks depends on the thread count, and must leave no trace.
  std::string last_form;
  for (const RawArray& block : collection_->blocks()) {
    const NumberType type = block.type();
    const std::string form =
        fmt::format("{}{}{}{}", block.shape().without(0), type.kind, type.bytes, type.big_endian);
    if (std::exchange(last_form, form) != form) add(form.data(), form.size());
    add(block.storage().data(), block.storage().size());
  }
  const std::vector<int64_t>& labels = collection_->labels.of_example;
  add(labels.data(), labels.size() * sizeof(int64_t));
  return fmt::format("{} of shape {}, checksum {:08x}", collection_->size(), example_, sum);
}

}  // namespace lehr
