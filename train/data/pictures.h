#pragma once

#include <lehr/models/files/file_io.h>
#include <lehr/ops/tensor.h>

namespace lehr {

// One H,W,C image with values in [0, 1]. One to four channels are grey, grey and alpha, RGB and RGBA; more
// are drawn side by side in grey.
std::string png_of(const Tensor& image);
void write_png(const Path& path, const Tensor& image);

// N,H,W,C images as one, in rows of `columns`, or about square if that is 0.
Tensor image_grid(const Tensor& images, int64_t columns = 0);

}  // namespace lehr
