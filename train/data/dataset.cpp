#include <lehr/train/data/dataset.h>

#include <lehr/autodiff/functions.h>

#include <cmath>
#include <limits>
#include <numeric>

namespace lehr {
namespace {

RawArray array_of(const Tensor& tensor) {
  const std::vector<std::byte> bytes = tensor.bytes();
  const char kind = is_float(tensor.dtype()) ? 'f' : 'i';
  return {tensor.shape(),
          {kind, static_cast<int>(size_of(tensor.dtype()))},
          {reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
}

bool could_be_channels(int64_t size) { return size <= 4; }

template <class Visit>
void for_each_example(const RawArray& array, Visit visit) {
  std::vector<double> values(array.shape.without(0).product());
  for (int64_t index = 0; index < array.shape[0]; ++index) {
    array.read(index * std::ssize(values), values);
    visit(index, values);
  }
}

}  // namespace

Dataset::Dataset(RawArray array, const std::optional<Shape>& expected)
    : array_(std::move(array)), original_shape_(array_.shape) {
  require(original_shape_.rank() >= 1 && original_shape_.rank() <= 4,
          "expected a table (N,D) or images (N,H,W or N,H,W,C), but the shape is {}", original_shape_);
  require(original_shape_.product() > 0, "there is no data: the shape is {}", original_shape_);
  arrange(expected);
  require(!expected || example() == *expected,
          "the model takes examples of shape {}, but the data has shape {}", expected.value_or(Shape()),
          original_shape_);
  check_values();
}

Dataset::Dataset(const Tensor& examples) : Dataset(array_of(examples)) {}

void Dataset::arrange(const std::optional<Shape>& expected) {
  Shape& shape = array_.shape;
  if (expected && (shape == *expected || shape.inserted(shape.rank(), 1) == *expected))
    shape = shape.inserted(0, 1);
  if (shape.rank() == 1 || shape.rank() == 3) {
    shape.push_back(1);
  } else if (shape.rank() == 4 && example() != expected) {
    channels_first_ = expected ? Shape{shape[2], shape[3], shape[1]} == *expected
                               : could_be_channels(shape[1]) && !could_be_channels(shape[3]);
    if (channels_first_) array_ = array_.transposed({0, 2, 3, 1});
  }
}

void Dataset::check_values() {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -lowest;
  for_each_example(array_, [&](int64_t index, const std::vector<double>& values) {
    for (const double& value : values) {
      if (!(std::abs(value) <= std::numeric_limits<float>::max())) {
        fail("example {} holds {} at position {} (both counted from 0), but values must be finite in f32",
             index, value, &value - values.data());
      }
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
  });
  if (!is_images()) return;

  if (array_.type.kind == 'f') {
    constexpr double kTooBrightForNoise = 32;
    require(lowest < 0 || highest < kTooBrightForNoise,
            "these real-valued images range from {:g} to {:g}, but should be near [0, 1]: divide them by "
            "255, or save them as uint8",
            lowest, highest);
  } else if (array_.type.kind != 'b') {
    // Wide types are what NumPy makes of any integers, so only uint16 itself is taken to mean 16 bits.
    full_scale_ = array_.type.kind == 'u' && array_.type.bytes == 2 ? 65535 : 255;
    require(lowest >= 0 && highest <= full_scale_,
            "these integer pixels range from {:g} to {:g}, so their scale is unclear: save them as uint8, "
            "uint16 or reals in [0, 1]",
            lowest, highest);
  }
  unit_range_ = lowest >= 0 && highest <= full_scale_;
}

Tensor Dataset::batch(std::span<const int64_t> indices) const {
  std::vector<double> values(example().product());
  std::vector<float> result(indices.size() * values.size());
  auto next = result.begin();
  for (const int64_t index : indices) {
    require(index >= 0 && index < size(), "there is no example {} among {}", index, size());
    array_.read(index * std::ssize(values), values);
    next = std::ranges::transform(values, next, [scale = 1 / full_scale_](double v) {
             return static_cast<float>(v * scale);
           }).out;
  }
  return Tensor::from(result, example().inserted(0, std::ssize(indices)));
}

Tensor Dataset::rows(int64_t first, int64_t count) const {
  std::vector<int64_t> indices(count);
  std::iota(indices.begin(), indices.end(), first);
  return batch(indices);
}

Tensor Dataset::in_original_layout(const Tensor& examples) const {
  return reshape(channels_first_ ? transpose(examples, {0, 3, 1, 2}) : examples, original_shape_);
}

Units Dataset::units() const {
  if (is_images()) return {.unit_range = unit_range_};
  // Welford's running mean and sum of squared deviations.
  std::vector<double> mean(example().product());
  std::vector<double> spread(mean.size());
  for_each_example(array_, [&](int64_t index, const std::vector<double>& values) {
    for (size_t column = 0; column < mean.size(); ++column) {
      const double deviation = values[column] - mean[column];
      mean[column] += deviation / static_cast<double>(index + 1);
      spread[column] += deviation * (values[column] - mean[column]);
    }
  });
  for (double& value : spread) {
    value = std::sqrt(value / static_cast<double>(size()));
    if (static_cast<float>(value) == 0) value = 1;  // a constant column
  }
  return {tensor(mean), tensor(spread)};
}

std::string Dataset::fingerprint() const {
  return fmt::format("{} {}{} {:08x}", array_.shape, array_.type.kind, array_.type.bytes,
                     checksum(std::as_bytes(std::span(array_.bytes))));
}

Dataset load_dataset(const Path& path, const std::optional<Shape>& expected) {
  return naming_file(path, [&] { return Dataset(read_array(path), expected); });
}

Path bundled_images(const std::string& part) {
  const Path prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  return prefix / "share/lehr/fashion-mnist" / (part + "-images-idx3-ubyte.gz");
}

}  // namespace lehr
