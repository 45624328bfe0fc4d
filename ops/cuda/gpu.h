#pragma once

#include <lehr/ops/cuda/kernel_cache.h>

#include <mutex>

namespace lehr::cuda {

// Where a kernel reports an index that is out of range. It is written as four words.
struct BadIndex {
  int64_t op = 0;  // zero until there is one
  int64_t index = 0;
  int64_t axis = 0;
  int64_t size = 0;
};

// The open GPU, which all threads share.
class Gpu {
 public:
  Gpu(const Plugin& plugin, int index);

  // Hold it while using anything here. Work from another thread would otherwise end up in a captured graph.
  std::unique_lock<std::recursive_mutex> lock();

  // Takes the lock itself.
  void release(void* memory) noexcept;

  // Waits for the queue, and throws if a kernel has met a bad index.
  void finish() const;

  const std::unique_ptr<Runtime> runtime;
  KernelCache kernels;
  BadIndex* const bad_index;

 private:
  std::recursive_mutex mutex_;
};

}  // namespace lehr::cuda
