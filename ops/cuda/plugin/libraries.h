#pragma once

#include <lehr/ops/cuda/plugin/handles.h>
#include <lehr/ops/cuda/runtime.h>

namespace lehr::cuda {

// Each must outlive the kernels that it plans.

class Cublas {
 public:
  explicit Cublas(cudaStream_t stream);
  KernelPtr plan(const ProductProblem& problem) const;

 private:
  DeviceMemory workspace_;
  Owned<cublasHandle_t, cublasDestroy> handle_;
};

class Cudnn {
 public:
  explicit Cudnn(cudaStream_t stream);
  KernelPtr plan(const ConvolutionProblem& problem) const;

 private:
  Owned<cudnnHandle_t, cudnnDestroy> handle_;
};

}  // namespace lehr::cuda
