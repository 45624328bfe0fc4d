#pragma once

#include <lehr/train/data/array.h>

namespace lehr {

// One image as H,W,C, or one row of a table, on the host.
struct Example {
  Shape shape;
  std::vector<float> values = std::vector<float>(shape.product());
};

// The value of white: 1 for reals and booleans, 65535 for uint16, and 255 for other integers, which is what
// NumPy's default int64 holds when it holds pixels.
float full_scale(NumberType type);

// Pixels are divided by their full scale.
void read_pixels(const RawArray& pixels, std::span<float> values);
Example read_pixels(const RawArray& pixels);

// Back to a type: f32, or unsigned integers, which are clipped and rounded.
RawArray store_pixels(const Example& image, NumberType type);

// Whether with_channels can do it: from up to four channels to one or three, or to the same.
bool can_convert_channels(int64_t from, int64_t to);

// Between grey and RGB. Transparent images are laid on white.
Example with_channels(Example image, int64_t channels);

// Undoes with_channels for a result of the original's size, which gets the original's transparency.
Example with_channels_of(const Example& original, Example result);

// Bilinear, and averaging over all that a pixel covers when shrinking.
Example resized(Example image, int64_t height, int64_t width);

}  // namespace lehr
