#include <lehr/train/data/pictures.h>

#include <lehr/autodiff/functions.h>
#include <lehr/train/data/example.h>
#include <lehr/train/data/formats/image.h>

#include <cmath>

namespace lehr {

std::string png_of(const Tensor& image) {
  require(image.rank() == 3, "write_png: expected one image as H,W,C but the shape is {}", image.shape());
  if (image.size(2) > 4) return png_of(reshape(transpose(image), {image.size(0), -1, 1}));
  return encode_png(store_pixels({image.shape(), image.values<float>()}, {'u', 1}));
}

void write_png(const Path& path, const Tensor& image) { write_file(path, png_of(image)); }

Tensor image_grid(const Tensor& images, int64_t columns) {
  constexpr int64_t kGap = 2;
  constexpr double kGapShade = 0.25;
  require(images.rank() == 4 && images.size() > 0,
          "image_grid: expected images as N,H,W,C but the shape is {}", images.shape());
  const int64_t count = images.size(0);
  if (columns <= 0) columns = static_cast<int64_t>(std::ceil(std::sqrt(count)));
  const int64_t rows = ceil_div(count, columns);
  const Tensor cells = pad(images - kGapShade, {0, kGap, kGap, 0}, {rows * columns - count, 0, 0, 0});
  const Tensor grid =
      transpose(reshape(cells, cells.shape().with(0, columns).inserted(0, rows)), {0, 2, 1, 3, 4});
  return pad(reshape(grid, {rows * cells.size(1), columns * cells.size(2), -1}), {0, 0, 0}, {kGap, kGap, 0}) +
         kGapShade;
}

}  // namespace lehr
