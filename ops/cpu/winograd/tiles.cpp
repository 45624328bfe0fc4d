#include <lehr/ops/cpu/winograd/tiles.h>

namespace lehr::cpu {
namespace {

std::vector<unsigned> masks_along(int64_t size, int64_t origin, int64_t step, int64_t tiles, int side) {
  std::vector<unsigned> masks(tiles);
  for (int64_t tile = 0; tile < tiles; ++tile) {
    for (int i = 0; i < side; ++i) {
      const int64_t position = origin + (kTileSide * tile + i) * step;
      if (position >= 0 && position < size) masks[tile] |= 1U << i;
    }
  }
  return masks;
}

}  // namespace

Patches::Patches(const Shape& images, const Lattice& lattice, Extent grid, int side)
    : channels_(images[3]),
      column_stride_(lattice.step * images[3]),
      row_stride_(column_stride_ * images[2]),
      image_stride_(images.without(0).product()),
      first_((lattice.top * images[2] + lattice.left) * images[3]),
      rows_(masks_along(images[1], lattice.top, lattice.step, grid.height, side)),
      columns_(masks_along(images[2], lattice.left, lattice.step, grid.width, side)) {}

std::vector<Patches> pixel_patches(const Pass& pass, const Shape& images, Extent grid, int side) {
  std::vector<Patches> patches;
  for (const Phase& phase : pass.phases) patches.emplace_back(images, phase.pixels, grid, side);
  return patches;
}

std::vector<Patches> tap_patches(const Pass& pass, const Shape& kernels, int side) {
  std::vector<Patches> patches;
  for (const Phase& phase : pass.phases) patches.emplace_back(kernels, phase.taps, 1, side);
  return patches;
}

}  // namespace lehr::cpu
