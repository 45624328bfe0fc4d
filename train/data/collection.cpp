#include <lehr/train/data/collection.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <map>

namespace lehr {
namespace {

bool could_be_channels(int64_t size) { return size <= 4; }

bool is_one_example(const Shape& shape, const std::optional<Shape>& expected) {
  if (expected && (shape == *expected || (shape.rank() == 2 && expected->rank() == 3))) return true;
  if (shape.rank() != 3 || !could_be_channels(shape[2]) || could_be_channels(shape[1])) return false;
  if (expected) return expected->rank() == 3 && shape[2] != (*expected)[1];
  require(shape[2] < 3,
          "shape {} could be one colour image or {} narrow grey ones: save it with four axes, as N,H,W,C",
          shape, shape[0]);
  return false;
}

bool has_channels_first(const Shape& shape, const std::optional<Shape>& expected) {
  if (shape.rank() != 4 || shape.without(0) == expected) return false;
  return Shape{shape[2], shape[3], shape[1]} == expected ||
         (could_be_channels(shape[1]) && !could_be_channels(shape[3]));
}

struct Range {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  double mean = 0;
};

[[noreturn]] void refuse_value(const Shape& example, int64_t index, int64_t position, double value) {
  const std::string place = example.rank() == 1 ? fmt::format("row {}, column {}", index, position)
                                                : fmt::format("image {}, row {}, column {}", index,
                                                              position / example[2] / example[1],
                                                              position / example[2] % example[1]);
  if (std::isnan(value)) fail("{} (counted from 0): the value is missing (NaN)", place);
  fail("{} (counted from 0): {} is too large for f32", place, value);
}

Range finite_range(const RawArray& examples, bool allows_missing) {
  Range range;
  const Shape example = examples.shape().without(0);
  std::vector<double> values(example.product());
  for (int64_t index = 0; index < examples.shape()[0]; ++index) {
    examples[index].read(std::span(values));
    for (const double& value : values) {
      if (allows_missing && std::isnan(value)) continue;
      if (!(std::abs(value) <= std::numeric_limits<float>::max()))
        refuse_value(example, index, &value - values.data(), value);
      range = {std::min(range.lowest, value), std::max(range.highest, value), range.mean + value};
    }
  }
  range.mean /= static_cast<double>(examples.shape().product());
  return range;
}

// Whether the pixels all lie between black and white.
bool check_pixels(const RawArray& images, bool allows_missing) {
  const NumberType type = images.type();
  if (type.kind == 'b' || (type.kind == 'u' && type.bytes <= 2)) return true;
  const auto [lowest, highest, mean] = finite_range(images, allows_missing);
  const bool in_range = lowest >= 0 && highest <= full_scale(type);
  if (type.kind == 'f') {
    // Noise can take values far from [0, 1], but takes them both ways.
    constexpr double kTooBright = 32;
    require(
        highest < kTooBright || (lowest < 0 && mean < 2),
        "these real-valued images range from {:g} to {:g}, but should be near [0, 1]: divide them by 255, or "
        "save them as uint8",
        lowest, highest);
  } else {
    require(in_range && highest != 1,
            "these integer pixels range from {:g} to {:g}, so their scale is unclear: save them as uint8, "
            "uint16, "
            "or reals in [0, 1]",
            lowest, highest);
  }
  return in_range;
}

}  // namespace

bool naturally_before(const std::string& a, const std::string& b) {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

Labels labels_from(const std::vector<std::string>& names) {
  std::map<std::string, int64_t, decltype(&naturally_before)> numbers(naturally_before);
  for (const std::string& name : names) numbers.try_emplace(name);
  Labels labels;
  for (auto& [name, number] : numbers) {
    number = std::ssize(labels.classes);
    labels.classes.push_back(name);
  }
  for (const std::string& name : names) labels.of_example.push_back(numbers[name]);
  return labels;
}

Labels labels_from(const RawArray& numbers) {
  require(numbers.shape().rank() > 0 && numbers.shape().product() == numbers.shape()[0],
          "labels must be one number for each example, but their shape is {}", numbers.shape());
  std::vector<std::string> names;
  for (const double number : numbers.values()) {
    require(number == std::round(number), "label {} (counted from 0) is {}, not a whole number", names.size(),
            number);
    names.push_back(fmt::format("{}", number));
  }
  return labels_from(names);
}

void Collection::append(RawArray block) {
  ends_.push_back(size() + block.shape()[0]);
  blocks_.push_back(std::move(block));
}

RawArray Collection::operator[](int64_t index) const {
  const auto block = std::ranges::upper_bound(ends_, index) - ends_.begin();
  return blocks_[block][block == 0 ? index : index - ends_[block - 1]];
}

std::string Collection::name_of(int64_t index) const {
  return files.empty() ? fmt::format("example {} (counted from 0)", index) : files[index];
}

Collection collect_array(const RawArray& array, const std::optional<Shape>& expected, bool allows_missing) {
  const Shape& shape = array.shape();
  require(shape.rank() >= 1 && shape.rank() <= 4,
          "expected a table (N,D) or images (N,H,W or N,H,W,C), but the shape is {}", shape);
  require(shape.product() > 0, "there is no data: the shape is {}", shape);
  Collection collection;
  collection.file_shape = shape;
  RawArray examples = is_one_example(shape, expected) ? array.with_new_axis(0) : array;
  collection.channels_first = has_channels_first(examples.shape(), expected);
  if (collection.channels_first) examples = examples.transposed({0, 2, 3, 1});
  if (const int rank = examples.shape().rank(); rank % 2 == 1) examples = examples.with_new_axis(rank);
  check_fits_in_memory(examples.shape().without(0).product() * sizeof(double), "one example");

  collection.append(examples);
  if (collection.is_images()) {
    collection.channels = examples.shape()[3];
    collection.unit_range = check_pixels(examples, allows_missing);
  } else {
    finite_range(examples, allows_missing);
  }
  return collection;
}

}  // namespace lehr
