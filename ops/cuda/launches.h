#pragma once

#include <lehr/ops/cuda/gpu.h>
#include <lehr/ops/cuda/source.h>

namespace lehr::cuda {

// What one step of a program puts in the GPU's queue.
class Launches final : public Kernel {
 public:
  explicit Launches(Gpu& gpu) : gpu_(gpu) {}

  Gpu& gpu() const { return gpu_; }

  // Workspace that lasts to the end of the step.
  Address reserve(size_t bytes);

  void add(const Source& source, Grid grid);
  void add(const Source& source, int64_t threads) { add(source, Grid{ceil_div(threads, kBlock)}); }
  void add(KernelPtr library_call, const std::array<Address, 3>& addresses);
  void add_zeroing(Address address, size_t bytes);

  void run(const Operands& operands) const override;
  size_t workspace_bytes() const override { return workspace_bytes_; }

 private:
  Gpu& gpu_;
  std::vector<std::function<void(const Operands&)>> actions_;
  size_t workspace_bytes_ = 0;
};

}  // namespace lehr::cuda
