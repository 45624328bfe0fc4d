#pragma once

#include <lehr/ops/cuda/plugin/handles.h>

#include <array>

namespace lehr::cuda {

// Copies to the device through a ring of pinned buffers, so that the host waits only when it is a whole ring
// ahead of the GPU.
class Uploader {
 public:
  explicit Uploader(cudaStream_t compute);

  // `host` may be freed at once. Work queued on the compute stream afterwards sees the data.
  void upload(void* memory, const void* host, size_t bytes);

 private:
  struct Slot {
    PinnedMemory pinned;
    DeviceMemory landing;
    Event landed;
    Event delivered;
  };

  void send(Slot& slot, void* memory, const void* host, size_t bytes);

  cudaStream_t compute_;
  Stream transfer_;
  std::array<Slot, 16> slots_;
  size_t sent_ = 0;
};

}  // namespace lehr::cuda
