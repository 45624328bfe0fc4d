#include <lehr/ops/cuda/plugin/uploader.h>

#include <algorithm>
#include <cstring>

namespace lehr::cuda {
namespace {

constexpr size_t kSlotBytes = size_t{2} << 20;
constexpr size_t kLeastWorthOverlapping = size_t{16} << 10;

}  // namespace

Uploader::Uploader(cudaStream_t compute) : compute_(compute) {
  LEHR_CALL(cudaStreamCreateWithFlags, transfer_.out(), cudaStreamNonBlocking);
  for (Slot& slot : slots_) {
    LEHR_CALL(cudaHostAlloc, slot.pinned.out(), kSlotBytes, cudaHostAllocDefault);
    LEHR_CALL(cudaMalloc, slot.landing.out(), kSlotBytes);
    LEHR_CALL(cudaEventCreateWithFlags, slot.landed.out(), cudaEventDisableTiming);
    LEHR_CALL(cudaEventCreateWithFlags, slot.delivered.out(), cudaEventDisableTiming);
  }
}

void Uploader::upload(void* memory, const void* host, size_t bytes) {
  for (size_t done = 0; done < bytes; done += kSlotBytes) {
    send(slots_[sent_++ % slots_.size()], static_cast<std::byte*>(memory) + done,
         static_cast<const std::byte*>(host) + done, std::min(kSlotBytes, bytes - done));
  }
}

void Uploader::send(Slot& slot, void* memory, const void* host, size_t bytes) {
  LEHR_CALL(cudaEventSynchronize, slot.delivered);
  std::memcpy(slot.pinned, host, bytes);
  if (bytes < kLeastWorthOverlapping) {
    LEHR_CALL(cudaMemcpyAsync, memory, slot.pinned, bytes, cudaMemcpyHostToDevice, compute_);
  } else {
    // Queued work may still be using `memory` for its last owner, so the early transfer lands beside it.
    LEHR_CALL(cudaMemcpyAsync, slot.landing, slot.pinned, bytes, cudaMemcpyHostToDevice, transfer_);
    LEHR_CALL(cudaEventRecord, slot.landed, transfer_);
    LEHR_CALL(cudaStreamWaitEvent, compute_, slot.landed, cudaEventWaitDefault);
    LEHR_CALL(cudaMemcpyAsync, memory, slot.landing, bytes, cudaMemcpyDeviceToDevice, compute_);
  }
  LEHR_CALL(cudaEventRecord, slot.delivered, compute_);
}

}  // namespace lehr::cuda
