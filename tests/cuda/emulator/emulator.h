#pragma once

// A GPU made of host code: the functions of the CUDA runtime, cuBLAS and cuDNN that the plugin calls.
// Misuse throws an Error.

#include <cuda/emulator/controls.h>
#include <lehr/ops/cuda/plugin/handles.h>

#include <functional>

extern "C" [[gnu::visibility("default")]] lehr::testing::Emulator lehr_emulator;

namespace lehr::testing {

// Work runs as late as it may, so that a missing wait or a buffer reused too soon gives wrong results.
void enqueue(cudaStream_t stream, std::function<void()> work);

// The same, unless this is a dry run.
void enqueue_compute(cudaStream_t stream, std::function<void()> work);

void refuse_while_capturing(const char* what);

// Throws if anything has written beside a live allocation.
void check_guards();

}  // namespace lehr::testing
