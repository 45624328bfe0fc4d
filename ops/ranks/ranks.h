#pragma once

#include <lehr/ops/tensor.h>

namespace lehr {

// The processes of an MPI job, which share each batch.
struct Ranks {
  int rank = 0;
  int count = 1;
  int place_on_node = 0;
  int sharing_cores = 1;  // how many ranks, this one included, may run on the same cores

  bool is_first() const { return rank == 0; }
};

// One rank, until join_ranks finds more.
const Ranks& ranks();

// If mpirun or srun started several processes, loads MPI and joins them. Ranks that share cores
// divide the threads between them. In a single process, or with LEHR_RANKS=0, it does nothing.
void join_ranks();
// With status 0 it waits for the others. Any other status ends them all at once.
void leave_ranks(int status);

// Like parse_device, but a plain "cuda" is the GPU numbered like this rank's place on its node.
Device device_of_rank(const std::string& name);

// Every rank must make these calls in the same order.

// For f32 tensors on one device. Their transfers overlap.
Tensors sum_over_ranks(const Tensors& terms);
int64_t max_over_ranks(int64_t value);
bool ranks_agree(std::string_view text);

// Some of a batch's rows.
struct Rows {
  int64_t first = 0;
  int64_t count = 0;

  // One of `parts` nearly equal parts.
  Rows part(int64_t index, int64_t parts) const {
    return {first + count * index / parts, count * (index + 1) / parts - count * index / parts};
  }
};

inline Rows own_rows(int64_t batch) { return Rows{0, batch}.part(ranks().rank, ranks().count); }

}  // namespace lehr
