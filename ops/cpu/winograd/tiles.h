#pragma once

#include <lehr/ops/cpu/winograd/geometry.h>
#include <lehr/ops/cpu/winograd/matrices.h>

namespace lehr::cpu {

// Walks the 4×4 tiles of a batch in order.
struct TileCursor {
  TileCursor(Extent tiles, int64_t index)
      : grid(tiles),
        image(index / (tiles.height * tiles.width)),
        row(index / tiles.width % tiles.height),
        column(index % tiles.width) {}

  void advance() {
    if (++column < grid.width) return;
    column = 0;
    if (++row < grid.height) return;
    row = 0;
    ++image;
  }

  Extent grid;
  int64_t image;
  int64_t row;
  int64_t column;
};

// Transforms prefetch the tile that is about this many channels of work ahead.
inline constexpr int64_t kLeadChannels = 64;

// A square of pixels, with a bit for each of its rows and columns that lies inside the image.
struct Patch {
  int64_t offset;
  int64_t row_stride;
  int64_t column_stride;
  unsigned rows;
  unsigned columns;
  int64_t lead;  // how far on lies a patch that will be needed soon, and is worth prefetching
};

// The square of `side` lattice points at each tile of an array of images, or of kernels.
class Patches {
 public:
  Patches(const Shape& images, const Lattice& lattice, Extent grid, int side);

  int64_t channels() const { return channels_; }

  Patch at(const TileCursor& tile, const TileCursor& later) const {
    return {offset_of(tile), row_stride_,           column_stride_,
            rows_[tile.row], columns_[tile.column], offset_of(later) - offset_of(tile)};
  }

 private:
  int64_t offset_of(const TileCursor& tile) const {
    return first_ + tile.image * image_stride_ +
           kTileSide * (tile.row * row_stride_ + tile.column * column_stride_);
  }

  int64_t channels_;
  int64_t column_stride_;
  int64_t row_stride_;
  int64_t image_stride_;
  int64_t first_;
  std::vector<unsigned> rows_;
  std::vector<unsigned> columns_;
};

// For each phase of a pass.
std::vector<Patches> pixel_patches(const Pass& pass, const Shape& images, Extent grid, int side);
std::vector<Patches> tap_patches(const Pass& pass, const Shape& kernels, int side);

}  // namespace lehr::cpu
