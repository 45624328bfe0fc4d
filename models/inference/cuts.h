#pragma once

#include <lehr/models/model.h>

namespace lehr {

// How one side of an image is divided into overlapping pieces of one length.
struct Cuts {
  // Patches that overlap by half. Each counts for least at its edges, where it sees least, so that blending
  // them leaves no seam.
  static Cuts patches(int64_t side, int64_t patch);

  // Tiles of about `most` at most, each of which counts only where it sees all that is within reach. They lie
  // on the grid, so the last may end a little past the side.
  static Cuts tiles(int64_t side, int64_t most, const Locality& locality);

  // A few pieces, evenly spread, which need not cover the side. They have no weights.
  static Cuts samples(int64_t side, int64_t length, int64_t most_pieces);

  int64_t count() const { return std::ssize(starts); }

  int64_t length = 1;
  std::vector<int64_t> starts = {0};
  // For each piece and each place in it. At each place of the side, they add up to 1.
  std::vector<std::vector<float>> weights;
};

}  // namespace lehr
