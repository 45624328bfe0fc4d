#include <lehr/train/apply/pieces.h>

namespace lehr {
namespace {

// Past its end, a side goes on as its mirror image.
int64_t mirrored(int64_t place, int64_t side) {
  return place < side ? place : std::max<int64_t>(0, 2 * side - 2 - place);
}

}  // namespace

Example shaped_like(const RawArray& original, Example result) {
  const Shape& shape = original.shape();
  if (result.shape == shape) return result;
  return with_channels_of(read_pixels(original), resized(std::move(result), shape[0], shape[1]));
}

Pieces::Pieces(const Dataset& data, int64_t index, const Cutting& cutting)
    : data_(data),
      index_(index),
      original_(data.collection()[index]),
      canvas_(data.example()),
      shape_(canvas_) {
  if (!data.is_images()) return;
  const int64_t channels = original_.shape()[2];
  if (cutting.ignores_alpha && channels != shape_[2] && channels % 2 == 0)
    original_ = original_.sliced(2, 0, channels - 1);
  if (cutting.by_channel && shape_[2] == 1 && channels >= 3) canvas_[2] = 3;
  planes_ = canvas_[2] / shape_[2];
  for (const int axis : {0, 1}) {
    if (data.fit() != Fit::resize) canvas_[axis] = original_.shape()[axis];
    Cuts& cuts = axis == 0 ? rows_ : columns_;
    cuts = cutting.along ? cutting.along(axis, canvas_[axis]) : Cuts::patches(canvas_[axis], shape_[axis]);
    shape_[axis] = cuts.length;
  }
}

Pieces::Place Pieces::place_of(int64_t piece) const {
  return {piece % planes_, piece / planes_ / columns_.count(), piece / planes_ % columns_.count()};
}

void Pieces::read(int64_t piece, std::span<float> values) const {
  if (!data_.is_images()) return original_.read(values);
  if (original_.shape() == shape_ && count() == 1) return read_pixels(original_, values);
  const auto [plane, row, column] = place_of(piece);
  const int64_t top = rows_.starts[row];
  const int64_t left = columns_.starts[column];
  const int64_t height = std::min(shape_[0], canvas_[0] - top);
  const int64_t width = std::min(shape_[1], canvas_[1] - left);
  const bool resizes = data_.fit() == Fit::resize;
  Example region = with_channels(
      read_pixels(resizes ? original_ : original_.sliced(0, top, height).sliced(1, left, width)), canvas_[2]);
  if (resizes) region = resized(std::move(region), canvas_[0], canvas_[1]);

  auto next = values.begin();
  for (int64_t y = 0; y < shape_[0]; ++y) {
    for (int64_t x = 0; x < shape_[1]; ++x) {
      const int64_t pixel = mirrored(y, height) * width + mirrored(x, width);
      next = std::copy_n(&region.values[pixel * canvas_[2] + plane], shape_[2], next);
    }
  }
}

void Pieces::add(int64_t piece, std::span<const float> result) {
  if (shape_ == canvas_ && count() == 1) return result_.assign(result.begin(), result.end());
  result_.resize(canvas_.product());
  const auto [plane, row, column] = place_of(piece);
  const int64_t top = rows_.starts[row];
  const int64_t left = columns_.starts[column];
  for (int64_t y = 0; y < std::min(shape_[0], canvas_[0] - top); ++y) {
    for (int64_t x = 0; x < std::min(shape_[1], canvas_[1] - left); ++x) {
      const float weight = rows_.weights[row][y] * columns_.weights[column][x];
      float* pixel = &result_[((top + y) * canvas_[1] + left + x) * canvas_[2] + plane];
      for (int64_t channel = 0; channel < shape_[2]; ++channel)
        pixel[channel] += weight * result[(y * shape_[1] + x) * shape_[2] + channel];
    }
  }
}

Example Pieces::assemble() && {
  Example result = shaped_like(original_, {canvas_, std::move(result_)});
  const RawArray whole = data_.collection()[index_];
  if (whole.shape() == result.shape) return result;
  Example with_alpha = read_pixels(whole);
  const int64_t colours = result.shape[2];
  for (int64_t pixel = 0; pixel < result.shape[0] * result.shape[1]; ++pixel)
    std::copy_n(&result.values[pixel * colours], colours, &with_alpha.values[pixel * (colours + 1)]);
  return with_alpha;
}

}  // namespace lehr
