#pragma once

#include <cstddef>

namespace lehr {

// Each pass can be switched off. Results then differ only by rounding and in the sign of a zero.
struct CompileOptions {
  bool simplify = true;       // drop repeated and trivial work
  bool fuse = true;           // run chains of elementwise ops in one pass
  bool winograd = true;       // fewer multiplications in 3×3 and folded convolutions
  bool reuse_weights = true;  // prepare weights once per change rather than once per call
  bool slice_batch = true;    // take a few examples at a time through the whole network
  int slice_rows = 0;         // examples in a slice; 0 leaves it to the backend
  bool reuse_memory = true;   // share the arena between values whose lives do not overlap
};

struct ProgramStats {
  int kernels = 0;
  size_t arena_bytes = 0;
};

}  // namespace lehr
