#include <lehr/ops/backend.h>

#include <atomic>

namespace lehr {
namespace {

std::atomic<size_t> live_bytes;
std::atomic<size_t> allocations;

}  // namespace

Buffer::Buffer(Device device, size_t bytes)
    : backend_(backend_for(device)),
      bytes_(bytes),
      margin_(guard_bytes(device)),
      data_(static_cast<std::byte*>(backend_.allocate(bytes + 2 * margin_)) + margin_) {
  if (margin_ > 0) {
    poison(data_, bytes);
    guard_.emplace(data_, bytes, "a tensor or an arena");
  }
  live_bytes.fetch_add(bytes, std::memory_order_relaxed);
  allocations.fetch_add(1, std::memory_order_relaxed);
}

Buffer::~Buffer() {
  guard_.reset();
  backend_.release(data_ - margin_, bytes_ + 2 * margin_);
  live_bytes.fetch_sub(bytes_, std::memory_order_relaxed);
}

MemoryUse memory_use() { return {live_bytes.load(), allocations.load()}; }

}  // namespace lehr
