#include <lehr/train/data/pieces.h>

namespace lehr {
namespace {

std::vector<int64_t> patch_starts(int64_t length, int64_t patch) {
  std::vector<int64_t> starts;
  for (int64_t start = 0; start < length - patch; start += ceil_div(patch, 2)) starts.push_back(start);
  starts.push_back(length - patch);
  return starts;
}

// A patch counts for least at its edges, where it sees least, and so leaves no seam.
float weight_at(int64_t position, int64_t length) {
  return static_cast<float>(std::min(position + 1, length - position));
}

}  // namespace

Pieces::Pieces(const Dataset& data, int64_t index)
    : data_(data), index_(index), original_(data.collection()[index]) {
  if (data.fit() != Fit::patch) return;
  tops_ = patch_starts(original_.shape()[0], data.example()[0]);
  lefts_ = patch_starts(original_.shape()[1], data.example()[1]);
}

void Pieces::read(int64_t piece, std::span<float> values) const {
  if (count() == 1) return data_.read(index_, values);
  const Shape& patch = data_.example();
  const RawArray pixels = original_.sliced(0, tops_[piece / lefts_.size()], patch[0])
                              .sliced(1, lefts_[piece % lefts_.size()], patch[1]);
  std::ranges::copy(with_channels(read_pixels(pixels), patch[2]).values, values.begin());
}

Example Pieces::blend(std::span<const float> results) const {
  const Shape& patch = data_.example();
  const int64_t channels = patch[2];
  Example image{original_.shape().with(2, channels)};
  std::vector<float> weights(image.shape[0] * image.shape[1]);
  auto next = results.begin();
  for (const int64_t top : tops_) {
    for (const int64_t left : lefts_) {
      for (int64_t place = 0; place < patch[0] * patch[1]; ++place) {
        const int64_t y = place / patch[1];
        const int64_t x = place % patch[1];
        const int64_t pixel = (top + y) * image.shape[1] + left + x;
        const float weight = weight_at(y, patch[0]) * weight_at(x, patch[1]);
        weights[pixel] += weight;
        for (int64_t channel = 0; channel < channels; ++channel)
          image.values[pixel * channels + channel] += weight * *next++;
      }
    }
  }
  for (size_t i = 0; i < image.values.size(); ++i) image.values[i] /= weights[i / channels];
  return image;
}

Example Pieces::assemble(std::span<const float> results) const {
  const Shape& shape = original_.shape();
  Example result = count() > 1 ? blend(results) : Example{data_.example(), {results.begin(), results.end()}};
  if (result.shape == shape) return result;
  return with_channels_of(read_pixels(original_), resized(std::move(result), shape[0], shape[1]));
}

}  // namespace lehr
