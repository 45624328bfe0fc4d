// MPI's default error handler ends the whole job, so no call here returns a failure.

#include <lehr/ops/ranks/plugins.h>
#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <vector>

namespace lehr {
namespace {

int rank_in(MPI_Comm group) {
  int rank = 0;
  MPI_Comm_rank(group, &rank);
  return rank;
}

int size_of(MPI_Comm group) {
  int size = 0;
  MPI_Comm_size(group, &size);
  return size;
}

int ranks_on_the_same_cores(MPI_Comm node) {
  cpu_set_t own;
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(size_of(node));
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, node);
  return static_cast<int>(
      std::ranges::count_if(all, [&](cpu_set_t other) { return CPU_EQUAL(&own, &other); }));
}

std::array<int, 4> join() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const std::array found = {rank_in(MPI_COMM_WORLD), size_of(MPI_COMM_WORLD), rank_in(node),
                            ranks_on_the_same_cores(node)};
  MPI_Comm_free(&node);
  return found;
}

void leave(int status) { status == 0 ? MPI_Finalize() : MPI_Abort(MPI_COMM_WORLD, status); }

void sum(std::span<const Bucket> buckets) {
  constexpr size_t kMostInACall = 1 << 30;  // MPI counts in int
  std::vector<MPI_Request> requests;
  for (const Bucket& bucket : buckets) {
    for (size_t first = 0; first < bucket.size; first += kMostInACall) {
      MPI_Iallreduce(bucket.term + first, bucket.sum + first,
                     static_cast<int>(std::min(kMostInACall, bucket.size - first)), MPI_FLOAT, MPI_SUM,
                     MPI_COMM_WORLD, &requests.emplace_back());
    }
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

std::int64_t max(std::int64_t value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

void broadcast(std::span<char> bytes) {
  MPI_Bcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, MPI_COMM_WORLD);
}

}  // namespace

extern "C" const MpiPlugin lehr_mpi_plugin = {join, leave, sum, max, broadcast};

}  // namespace lehr
