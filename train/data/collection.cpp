#include <lehr/train/data/collection.h>

#include <crc32c/crc32c.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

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

// Of something that every example has, or none.
template <class T>
std::vector<T> chosen(const std::vector<T>& all, std::span<const int64_t> indices) {
  std::vector<T> some;
  if (all.empty()) return some;
  some.reserve(indices.size());
  for (const int64_t index : indices) some.push_back(all[index]);
  return some;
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
  require(
      numbers.shape().rank() > 0 && numbers.shape()[0] > 0 && numbers.shape().product() == numbers.shape()[0],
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
  require(!places_, "examples cannot be added to a subset");
  ends_.push_back(stored() + block.shape()[0]);
  blocks_.push_back(std::move(block));
}

Collection Collection::with_values(RawArray rows) const {
  require(rows.shape() == (*this)[0].shape().inserted(0, size()), "values of shape {} do not fit these rows",
          rows.shape());
  Collection changed = *this;
  changed.blocks_ = {std::move(rows)};
  changed.ends_ = {size()};
  changed.places_.reset();
  changed.source.reset();
  return changed;
}

Collection Collection::subset(std::span<const int64_t> indices) const {
  std::vector<int64_t> places;
  places.reserve(indices.size());
  for (const int64_t index : indices) places.push_back(place_of(index));
  Collection part = *this;
  part.places_ = std::move(places);
  part.labels.of_example = chosen(labels.of_example, indices);
  part.files = chosen(files, indices);
  for (Column& column : part.columns) column.text = chosen(column.text, indices);
  if (file_shape && part.size() != size()) {
    part.file_shape = (has_batch_axis ? file_shape->without(0) : *file_shape).inserted(0, part.size());
    part.has_batch_axis = true;
  }
  return part;
}

int64_t Collection::checked(int64_t index) const {
  require(index >= 0 && index < size(), "there is no example {} among {}", index, size());
  return index;
}

int64_t Collection::place_of(int64_t index) const {
  return places_ ? (*places_)[checked(index)] : checked(index);
}

int64_t Collection::block_at(int64_t place) const {
  return std::ranges::upper_bound(ends_, place) - ends_.begin();
}

RawArray Collection::operator[](int64_t index) const {
  const int64_t place = place_of(index);
  const int64_t block = block_at(place);
  return blocks_[block][block == 0 ? place : place - ends_[block - 1]];
}

std::vector<Collection::Group> Collection::groups() const {
  std::vector<Group> groups;
  for (int64_t index = 0, last_block = -1; index < size(); ++index) {
    const int64_t block = block_at(place_of(index));
    if (std::exchange(last_block, block) != block) groups.push_back({index, 0});
    ++groups.back().count;
  }
  return groups;
}

std::string Collection::name_of(int64_t index) const {
  return files.empty() ? fmt::format("example {} (counted from 0)", place_of(index)) : files[checked(index)];
}

std::vector<double> Collection::values_of(int64_t feature) const {
  std::vector<double> values(stored());
  for (size_t block = 0; block < blocks_.size(); ++block) {
    const int64_t count = blocks_[block].shape()[0];
    blocks_[block].sliced(1, feature, 1).read(std::span(values).subspan(ends_[block] - count, count));
  }
  return places_ ? chosen(values, *places_) : values;
}

std::vector<int64_t> Collection::file_order() const {
  std::vector<int64_t> order(columns.empty() ? blocks_.front().shape()[1] : 0);
  std::iota(order.begin(), order.end(), 0);
  for (const Column& column : columns) {
    if (column.feature) order.push_back(*column.feature);
  }
  return order;
}

std::uint32_t Collection::checksum() const {
  std::uint32_t sum = 0;
  const auto add = [&](const auto& values) {
    sum = crc32c::Extend(sum, reinterpret_cast<const std::uint8_t*>(values.data()),
                         std::span(values).size_bytes());
  };
  // How images are grouped in blocks depends on the thread count, and must leave no trace.
  std::string last_form;
  for (const RawArray& block : blocks_) {
    const NumberType type = block.type();
    const std::string form =
        fmt::format("{}{}{}{}", block.shape().without(0), type.kind, type.bytes, type.big_endian);
    if (std::exchange(last_form, form) != form) add(form);
    add(block.storage());
  }
  add(labels.of_example);
  if (places_) add(*places_);
  return sum;
}

Collection collect_array(const RawArray& array, const std::optional<Shape>& expected, bool allows_missing) {
  const Shape& shape = array.shape();
  require(shape.rank() >= 1 && shape.rank() <= 4,
          "expected a table (N,D) or images (N,H,W or N,H,W,C), but the shape is {}", shape);
  require(shape.product() > 0, "there is no data: the shape is {}", shape);
  Collection collection;
  collection.file_shape = shape;
  collection.has_batch_axis = !is_one_example(shape, expected);
  RawArray examples = collection.has_batch_axis ? array : array.with_new_axis(0);
  collection.channels_first = has_channels_first(examples.shape(), expected);
  if (collection.channels_first) examples = examples.transposed({0, 2, 3, 1});
  if (const int rank = examples.shape().rank(); rank % 2 == 1) examples = examples.with_new_axis(rank);
  check_fits_in_memory(examples.shape().without(0).product() * sizeof(double), "one example");

  collection.append(examples);
  if (collection.is_images()) {
    collection.channels = examples.shape()[3];
    collection.unit_range = check_pixels(examples, allows_missing);
  } else if (!expected) {
    // To a trained model, a huge value is just far away.
    finite_range(examples, true);
  }
  return collection;
}

}  // namespace lehr
