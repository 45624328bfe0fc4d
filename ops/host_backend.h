#pragma once

#include <lehr/ops/backend.h>

namespace lehr {

// The memory half of a backend whose tensors live in ordinary RAM.
class HostBackend : public Backend {
 public:
  void* allocate(size_t bytes) final;
  void release(void* memory, size_t bytes) noexcept final;
  void upload(void* memory, const void* host, size_t bytes) final;
  void download(void* host, const void* memory, size_t bytes) final;
};

}  // namespace lehr
