#pragma once

#include <cuda/emulator/controls.h>
#include <support/testing.h>

// Skips the test unless there is a GPU, real or emulated, and makes that the default device.
#define ON_THE_GPU()                     \
  if (!lehr::testing::has_gpu()) return; \
  const lehr::DeviceScope gpu_scope(lehr::Device::cuda)

namespace lehr::testing {

// If not, it reports the file as skipped.
bool has_gpu();

// Whether LEHR_CUDA_PLUGIN names the emulated plugin.
bool is_emulated();

// Null unless it does.
Emulator* emulator();

// Lets the emulator meet the kernels that `work` needs, to compile them in one batch. Results are zeros, so
// `work` must assert nothing. On a real GPU this does nothing.
void dry_run(const std::function<void()>& work);

// Compares f on the GPU, eager and compiled, with f on the reference backend.
void check_on_gpu(const std::function<Tensors(const Tensors&)>& f, const Tensors& inputs, double tolerance);

}  // namespace lehr::testing
