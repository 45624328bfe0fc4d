#pragma once

#include <lehr/train/data/array.h>

namespace lehr {

// Whether a file that starts with these four bytes is a PNG or a JPEG.
bool is_image(std::string_view start);

// A PNG or JPEG, turned upright, as H,W,C of 8 or 16 bits: grey, grey and alpha, RGB or RGBA. The values are
// those stored, whatever gamma or colour profile the file names.
RawArray decode_image(std::string_view bytes);

// From H,W,C of 8 bits, or of 16 big-endian ones.
std::string encode_png(const RawArray& pixels);

}  // namespace lehr
