#include <lehr/ops/error.h>
#include <lehr/ops/ranks/plugins.h>
#include <nccl.h>

namespace lehr {
namespace {

ncclComm_t communicator = nullptr;  // It lasts as long as the process.

void check(ncclResult_t status, const char* function) {
  require(status == ncclSuccess, "NCCL: {} failed: {}. LEHR_NCCL=0 sums through the host instead", function,
          ncclGetErrorString(status));
}

void join(const MpiPlugin& mpi, int rank, int count) {
  ncclUniqueId id{};
  if (rank == 0) check(ncclGetUniqueId(&id), "ncclGetUniqueId");
  mpi.broadcast({id.internal, sizeof id.internal});
  check(ncclCommInitRank(&communicator, count, id, rank), "ncclCommInitRank");
}

void sum(std::span<const Bucket> buckets, void* stream) {
  check(ncclGroupStart(), "ncclGroupStart");
  for (const Bucket& bucket : buckets) {
    check(ncclAllReduce(bucket.term, bucket.sum, bucket.size, ncclFloat, ncclSum, communicator,
                        static_cast<cudaStream_t>(stream)),
          "ncclAllReduce");
  }
  check(ncclGroupEnd(), "ncclGroupEnd");
}

}  // namespace

extern "C" const NcclPlugin lehr_nccl_plugin = {join, sum};

}  // namespace lehr
