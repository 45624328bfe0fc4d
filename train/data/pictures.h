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

// A height for each of N,2 points.
using Landscape = std::function<Tensor(const Tensor& points)>;

// An image of the first two columns of N,D points in blue, over those of `background` in grey if it is
// defined. A landscape goes under them, with contours, and brightest where it is lowest.
Tensor scatter_plot(const Tensor& points, const Tensor& background = {}, const Landscape& landscape = {});

}  // namespace lehr
