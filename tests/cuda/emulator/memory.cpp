// Device memory, with guard bytes on both sides of each allocation.

#include <cuda/emulator/emulator.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

using namespace lehr::testing;

namespace {

constexpr size_t kCapacity = size_t{24} << 30;
constexpr size_t kGuard = 256;
constexpr size_t kPage = 4096;
// Blocks from this size up are left untouched, and so cost no real memory.
constexpr size_t kHuge = size_t{256} << 20;
// Reading it as a real gives NaN, so a stray read or a missed write shows in the result.
constexpr unsigned char kPoison = 0xFF;

struct Memory {
  std::map<void*, size_t> live;
  std::map<size_t, std::vector<void*>> pooled;  // by size
  size_t used = 0;
};

// Never destroyed, because static tensors may be released after main returns.
Memory& device_memory() {
  static auto* const memory = new Memory;
  return *memory;
}

void* map_guarded(size_t bytes) {
  void* pages = mmap(nullptr, kPage + bytes + kGuard, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  lehr::require(pages != MAP_FAILED, "emulator: cannot map {} bytes", bytes);
  unsigned char* block = static_cast<unsigned char*>(pages) + kPage;
  std::memset(block - kGuard, kPoison, kGuard);
  std::memset(block + bytes, kPoison, kGuard);
  return block;
}

void check_guards_of(const void* memory, size_t bytes) {
  static const std::vector<unsigned char> kIntact(kGuard, kPoison);
  const auto* block = static_cast<const unsigned char*>(memory);
  lehr::require(std::memcmp(block - kGuard, kIntact.data(), kGuard) == 0 &&
                    std::memcmp(block + bytes, kIntact.data(), kGuard) == 0,
                "emulator: something wrote beside an allocation of {} bytes", bytes);
}

}  // namespace

void lehr::testing::check_guards() {
  for (const auto& [block, bytes] : device_memory().live) check_guards_of(block, bytes);
}

cudaError_t cudaMalloc(void** block, size_t bytes) {
  refuse_while_capturing("an allocation");
  Memory& memory = device_memory();
  if (bytes > kCapacity - memory.used) return cudaErrorMemoryAllocation;
  std::vector<void*>& pool = memory.pooled[bytes];
  if (pool.empty()) pool.push_back(map_guarded(bytes));
  *block = pool.back();
  pool.pop_back();
  memory.live[*block] = bytes;
  memory.used += bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void* block) {
  Memory& memory = device_memory();
  const size_t bytes = memory.live.at(block);
  memory.live.erase(block);
  memory.pooled[bytes].push_back(block);
  memory.used -= bytes;
  return cudaSuccess;
}

cudaError_t cudaMallocAsync(void** block, size_t bytes, cudaStream_t stream) {
  const cudaError_t status = cudaMalloc(block, bytes);
  if (status == cudaSuccess && bytes < kHuge) {
    enqueue_compute(stream, [fresh = *block, bytes] { std::memset(fresh, kPoison, bytes); });
  }
  return status;
}

cudaError_t cudaFreeAsync(void* block, cudaStream_t stream) {
  refuse_while_capturing("a release");
  enqueue(stream, [block, bytes = device_memory().live.at(block)] { check_guards_of(block, bytes); });
  return cudaFree(block);
}

cudaError_t cudaHostAlloc(void** block, size_t bytes, unsigned /*flags*/) { return cudaMalloc(block, bytes); }
cudaError_t cudaFreeHost(void* block) { return cudaFree(block); }

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = kCapacity - device_memory().used;
  *total = kCapacity;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* /*pool*/, int /*device*/) { return cudaSuccess; }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/, void* /*value*/) {
  return cudaSuccess;
}
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*pool*/, size_t /*bytes*/) { return cudaSuccess; }

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (lehr_emulator.dry_run && kind == cudaMemcpyDeviceToHost) std::memset(to, 0, bytes);
  enqueue_compute(stream, [=] { std::memcpy(to, from, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* block, int value, size_t bytes, cudaStream_t stream) {
  enqueue_compute(stream, [=] {
    // Dropped pages read as zeros.
    const size_t whole_pages = bytes / kPage * kPage;
    const bool dropped = value == 0 && bytes >= kHuge && madvise(block, whole_pages, MADV_DONTNEED) == 0;
    const size_t done = dropped ? whole_pages : 0;
    std::memset(static_cast<char*>(block) + done, value, bytes - done);
  });
  return cudaSuccess;
}
