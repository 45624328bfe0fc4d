#pragma once

// What lehr needs of MPI and NCCL. Only their plugins link them, so a single process never loads either.

#include <array>
#include <cstdint>
#include <span>

namespace lehr {

struct Bucket {
  const float* term;
  float* sum;
  size_t size;
};

// The symbol lehr_mpi_plugin.
struct MpiPlugin {
  // Gives the fields of Ranks, in order.
  std::array<int, 4> (*join)();
  void (*leave)(int status);
  void (*sum)(std::span<const Bucket> buckets);
  std::int64_t (*max)(std::int64_t value);
  void (*broadcast)(std::span<char> bytes);  // from the first rank
};

// The symbol lehr_nccl_plugin. It works on the current GPU, and queues the sums on a CUDA stream.
struct NcclPlugin {
  void (*join)(const MpiPlugin& mpi, int rank, int count);
  void (*sum)(std::span<const Bucket> buckets, void* stream);
};

}  // namespace lehr
