#include <lehr/train/apply/masks.h>

#include <lehr/train/data/npy.h>

namespace lehr {
namespace {

void binarise(std::vector<float>& values, float threshold = 0) {
  for (float& value : values) value = std::abs(value) > threshold ? 1 : 0;
}

Collection read_masks(const Path& path, const Dataset& data, const std::vector<std::string>& columns) {
  const Shape first = data.collection()[0].shape();
  DataOptions options{.example = data.is_images() ? first.with(2, 1) : first, .any_size = data.is_images()};
  options.columns = columns;
  if (extension_of(path) != ".npy") return load_dataset(path, options).collection();
  // Read as pixels, an array of zeros and ones would be refused for its unclear scale.
  return naming_file(path, [&] {
    FileReader reader(path);
    const RawArray array = read_npy(reader);
    std::vector<float> values(array.shape().product());
    array.read(std::span(values));
    binarise(values);
    const Collection masks = collect_array(RawArray::of(values, array.shape()), options.example);
    return Dataset(masks, *options.example, Fit::exact, options.any_size).collection();
  });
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
    if (!data.is_images()) return;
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
    stored.read(std::span(mask.values));
  }
  // JPEG leaves specks in the black.
  const bool lossy = !masks_.files.empty() && extension_of(masks_.files[index % masks_.size()]) != ".png";
  binarise(mask.values, lossy ? 0.5F : 0);
  return mask;
}

}  // namespace lehr
