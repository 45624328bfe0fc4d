#include <lehr/ops/host_backend.h>

#include <lehr/ops/error.h>
#include <lehr/ops/memory_limit.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <vector>

namespace lehr {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kLargeBlock = size_t{64} << 10;

// Fresh pages cost more than most ops that fill them, so recently freed large blocks are kept for reuse.
class SpareBlocks {
 public:
  void* take(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(blocks_.rbegin(), blocks_.rend(), bytes, &Block::bytes);
    if (found == blocks_.rend()) {
      // Giving up as much as is about to be allocated keeps spares from adding to the peak.
      shrink_to(total_ - std::min(total_, bytes > kHugePage ? bytes / 2 : 0));
      return nullptr;
    }
    void* memory = found->memory;
    total_ -= bytes;
    blocks_.erase(std::next(found).base());
    return memory;
  }

  void keep(void* memory, size_t bytes) {
    const std::scoped_lock lock(mutex_);
    blocks_.push_back({memory, bytes});
    total_ += bytes;
    shrink_to(kMostBytes);
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    shrink_to(0);
  }

 private:
  static constexpr size_t kMostBytes = size_t{1} << 30;
  static constexpr size_t kMostBlocks = 512;

  struct Block {
    void* memory;
    size_t bytes;
  };

  void shrink_to(size_t bytes) {
    while (total_ > bytes || blocks_.size() > kMostBlocks) {
      std::free(blocks_.front().memory);
      total_ -= blocks_.front().bytes;
      blocks_.erase(blocks_.begin());
    }
  }

  std::mutex mutex_;
  std::vector<Block> blocks_;  // oldest first
  size_t total_ = 0;
};

// Never destroyed, because static tensors may be released after main returns.
SpareBlocks& spare_blocks() {
  static auto* const blocks = new SpareBlocks;
  return *blocks;
}

// Linux would grant more than there is, and kill the process when it came to use it.
void make_room(size_t bytes) {
  if (resident_memory() + bytes <= memory_limit()) return;
  spare_blocks().clear();
  const size_t held = resident_memory();
  if (held + bytes <= memory_limit()) return;
  throw OutOfMemory(fmt::format(
      "out of memory: {:.2f} GB are needed on top of {:.2f} GB in use, and the limit is {:.2f} GB",
      gigabytes(bytes), gigabytes(held), gigabytes(memory_limit())));
}

}  // namespace

void* HostBackend::allocate(size_t bytes) {
  if (bytes >= kLargeBlock) {
    if (void* memory = spare_blocks().take(bytes)) return memory;
    if (bytes >= kHugePage) make_room(bytes);
  }
  const size_t alignment = bytes >= 2 * kHugePage     ? kHugePage
                           : bytes >= 16 * kCacheLine ? kCacheLine
                                                      : alignof(std::max_align_t);
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, std::max<size_t>(bytes, 1)) != 0) {
    throw OutOfMemory(fmt::format("out of memory: could not allocate {:.2f} GB, and the limit is {:.2f} GB",
                                  gigabytes(bytes), gigabytes(memory_limit())));
  }
  if (alignment == kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void HostBackend::release(void* memory, size_t bytes) noexcept {
  if (bytes >= kLargeBlock) {
    spare_blocks().keep(memory, bytes);
  } else {
    std::free(memory);
  }
}

void HostBackend::upload(void* memory, const void* host, size_t bytes) {
  std::copy_n(static_cast<const std::byte*>(host), bytes, static_cast<std::byte*>(memory));
}

void HostBackend::download(void* host, const void* memory, size_t bytes) { upload(host, memory, bytes); }

}  // namespace lehr
