#include <lehr/train/data/pictures.h>

#include <lehr/autodiff/functions.h>
#include <lehr/train/data/example.h>
#include <lehr/train/data/formats/image.h>

#include <cmath>

namespace lehr {
namespace {

// A table of one column is drawn against evenly spread heights.
Tensor plane_of(const Tensor& points) {
  if (points.size(1) > 1) return slice(points, 1, 0, 2);
  return concat({points, unsqueeze(linspace(0, 1, points.size(0), points.dtype()), 1)}, 1);
}

constexpr int64_t kSide = 512;
constexpr int64_t kMargin = 32;

std::vector<float> shaded(const Landscape& landscape, const Tensor& low, const Tensor& span) {
  constexpr double kContours = 14;
  // Heights are found at every other pixel.
  const Tensor steps = (2 * arange(kSide / 2, DType::f32) - kMargin) / (kSide - 2 * kMargin);
  const Shape grid{kSide / 2, kSide / 2};
  const Tensor places = stack({broadcast_to(steps, grid), broadcast_to(unsqueeze(1 - steps, 1), grid)}, 2);
  const Tensor heights = reshape(landscape(low + span * reshape(places, {-1, 2})), {1, grid[0], grid[1], 1});
  const Tensor raised = log1p(heights - min(heights));
  const Tensor level = floor(kContours * raised / maximum(max(raised), 1e-30)) / kContours;
  const Tensor valley = tensor({1, 0.98, 0.86});
  const Tensor peak = tensor({0.55, 0.16, 0.2});
  return upsample2d(valley + (peak - valley) * pow(level, tensor({2, 1, 0.6})), 2).values<float>();
}

}  // namespace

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

Tensor scatter_plot(const Tensor& points, const Tensor& background, const Landscape& landscape) {
  using Colour = std::array<float, 3>;
  std::vector<std::pair<Tensor, Colour>> layers;
  if (background.defined()) layers.emplace_back(plane_of(background), Colour{0.7F, 0.7F, 0.7F});
  layers.emplace_back(plane_of(points), Colour{0.1F, 0.3F, 0.8F});
  const Tensor all = concat({layers.front().first, layers.back().first}, 0);
  const Tensor low = min(all, 0);
  const Tensor span = maximum(max(all, 0) - low, 1e-30);

  std::vector<float> pixels =
      landscape ? shaded(landscape, low, span) : std::vector<float>(kSide * kSide * 3, 1);
  for (const auto& [plane, colour] : layers) {
    const auto places = (kMargin + (kSide - 2 * kMargin) * ((plane - low) / span)).values<int64_t>();
    for (size_t i = 0; i < places.size(); i += 2) {
      for (int64_t dot = 0; dot < 9; ++dot) {
        const int64_t x = std::clamp<int64_t>(places[i], 1, kSide - 2) + dot % 3 - 1;
        const int64_t y = kSide - 1 - std::clamp<int64_t>(places[i + 1], 1, kSide - 2) + dot / 3 - 1;
        std::ranges::copy(colour, &pixels[(y * kSide + x) * 3]);
      }
    }
  }
  return Tensor::from(pixels, {kSide, kSide, 3});
}

}  // namespace lehr
