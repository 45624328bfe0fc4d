#include <lehr/train/apply/masks.h>

#include <lehr/train/data/npy.h>

#include <numeric>

namespace lehr {
namespace {

void binarise(std::vector<float>& values, float threshold = 0) {
  for (float& value : values) value = std::abs(value) > threshold ? 1 : 0;
}

Collection read_masks(const Path& path, const Dataset& data, const std::vector<std::string>& columns) {
  const Shape first = data.collection()[0].shape();
  DataOptions options{.columns = columns, .units = Units(), .any_size = data.is_images()};
  if (data.is_images()) options.example = first.with(2, 1);
  if (extension_of(path) != ".npy") return load_dataset(path, options).collection();
  // Read as pixels, an array of zeros and ones would be refused for its unclear scale.
  return naming_file(path, [&] {
    FileReader reader(path);
    const RawArray array = read_npy(reader);
    std::vector<float> values(array.shape().product());
    array.read(std::span(values));
    binarise(values);
    const RawArray binary = RawArray::of(values, array.shape());
    if (!data.is_images())
      return collect_array(
          binary, first == Shape{1} ? first : Shape{array.shape().rank() > 0 ? array.shape()[-1] : 0});
    return Dataset(collect_array(binary, options.example), *options.example, Fit::exact, true).collection();
  });
}

std::vector<int64_t> places_in(const Collection& masks, const Collection& data, bool by_name) {
  std::vector<int64_t> places(data[0].shape()[0]);
  const Shape shape = masks[0].shape();
  const bool every_column = shape == Shape{std::ssize(data.columns)};
  require(every_column || shape == data[0].shape(),
          "a mask has shape {}, but the rows have {} modelled columns", shape, places.size());
  if (by_name) {
    std::iota(places.begin(), places.end(), 0);
  } else if (every_column) {
    for (int64_t place = 0; place < shape[0]; ++place) {
      if (const std::optional<int64_t> feature = data.columns[place].feature) places[*feature] = place;
    }
  } else {
    for (int64_t place = 0; const int64_t feature : data.file_order()) places[feature] = place++;
  }
  return places;
}

// Some programs paint a mask on a clear layer, and others erase it from the picture.
bool is_partly_clear(const RawArray& mask) {
  const int64_t channels = mask.shape()[2];
  return channels % 2 == 0 && std::ranges::min(read_pixels(mask.sliced(2, channels - 1, 1)).values) < 1;
}

}  // namespace

Masks::Masks(const Path& path, const Dataset& data, const std::vector<std::string>& columns)
    : masks_(read_masks(path, data, columns)) {
  naming_file(path, [&] {
    require(masks_.size() == 1 || masks_.size() == data.size(),
            "there are {} masks for {} examples: give one for all, or one each", masks_.size(), data.size());
    if (!data.is_images()) {
      places_ = places_in(masks_, data.collection(), masks_.has_header && !columns.empty());
      return;
    }
    for (int64_t index = 0; index < data.size(); ++index) {
      const RawArray mask = masks_[index % masks_.size()];
      const Shape image = data.collection()[index].shape();
      require(mask.shape().range(0, 2) == image.range(0, 2), "the mask is {}×{}, but {} is {}×{}",
              mask.shape()[0], mask.shape()[1], data.collection().name_of(index), image[0], image[1]);
      require(index >= masks_.size() || !is_partly_clear(mask),
              "the mask has transparent pixels, which could mean either: paint white on black");
    }
  });
}

Example Masks::operator[](int64_t index) const {
  const RawArray stored = masks_[index % masks_.size()];
  Example mask{stored.shape()};
  if (masks_.is_images()) {
    mask = with_channels(read_pixels(stored), 1);
  } else {
    const std::vector<double> row = stored.values();
    mask = {{std::ssize(places_)}};
    std::ranges::transform(places_, mask.values.begin(), [&](int64_t place) { return row[place]; });
  }
  // JPEG leaves specks in the black.
  const bool lossy = !masks_.files.empty() && extension_of(masks_.files[index % masks_.size()]) != ".png";
  binarise(mask.values, lossy ? 0.5F : 0);
  return mask;
}

}  // namespace lehr
