#pragma once

// Statuses become errors, and handles get owners.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <lehr/ops/error.h>
#include <nvrtc.h>

#include <memory>

// Calls a function of any of the four libraries, and throws in its name if it fails.
#define LEHR_CALL(function, ...) ::lehr::cuda::check(function(__VA_ARGS__), #function)

namespace lehr::cuda {

inline const char* describe(cudaError_t status) { return cudaGetErrorString(status); }
inline const char* describe(cublasStatus_t status) { return cublasGetStatusString(status); }
inline const char* describe(cudnnStatus_t status) { return cudnnGetErrorString(status); }
inline const char* describe(nvrtcResult status) { return nvrtcGetErrorString(status); }

// Success is zero in every library.
template <class Status>
void check(Status status, const char* function) {
  if (status != Status{}) fail("CUDA: {} failed: {}", function, describe(status));
}

template <class Handle, auto kDestroy>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  // A destructor cannot throw, and a broken device fails the next call too.
  ~Owned() {
    if (handle_ != nullptr) kDestroy(handle_);
  }

  operator Handle() const { return handle_; }
  Handle* out() { return &handle_; }

 private:
  Handle handle_ = nullptr;
};

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using DeviceMemory = Owned<void*, cudaFree>;
using PinnedMemory = Owned<void*, cudaFreeHost>;

}  // namespace lehr::cuda
