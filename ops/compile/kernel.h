#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <memory_resource>

namespace lehr {

// The memory that a kernel works on: its inputs, then its outputs.
struct Operands {
  void* const* pointers;
  std::byte* workspace;

  template <class T = float>
  T* at(size_t position) const {
    return static_cast<T*>(pointers[position]);
  }
};

// Stack space for lists of operands: threads share a program, and a replay must not allocate.
class PointerSpace {
 public:
  PointerSpace() : resource_(stack_.data(), stack_.size()) {}
  std::pmr::memory_resource* resource() { return &resource_; }

 private:
  alignas(void*) std::array<std::byte, 16384> stack_;
  std::pmr::monotonic_buffer_resource resource_;
};

// A prepared piece of work. It keeps no state between runs, so several threads may run it at once.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void run(const Operands& operands) const = 0;
  virtual size_t workspace_bytes() const { return 0; }
  // The kernels inside one that loops over a program; those are counted and profiled in its place.
  virtual int inner_kernels() const { return 0; }
};

using KernelPtr = std::unique_ptr<Kernel>;

}  // namespace lehr
