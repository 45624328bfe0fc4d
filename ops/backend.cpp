#include <lehr/ops/backend.h>

#include <atomic>

namespace lehr {
namespace {

std::atomic<size_t> live_bytes;
std::atomic<size_t> allocations;

}  // namespace

Buffer::Buffer(Device device, size_t bytes)
    : backend_(backend_for(device)), bytes_(bytes), data_(backend_.allocate(bytes)) {
  live_bytes.fetch_add(bytes, std::memory_order_relaxed);
  allocations.fetch_add(1, std::memory_order_relaxed);
}

Buffer::~Buffer() {
  backend_.release(data_, bytes_);
  live_bytes.fetch_sub(bytes_, std::memory_order_relaxed);
}

MemoryUse memory_use() { return {live_bytes.load(), allocations.load()}; }

}  // namespace lehr
