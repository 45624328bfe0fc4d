#pragma once

#include <lehr/ops/compile/options.h>
#include <lehr/ops/device.h>
#include <lehr/ops/guards.h>

#include <cstddef>
#include <memory>
#include <optional>

namespace lehr {

struct Graph;
class Program;

// All that a device must provide. An eager op is a program of one node.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory, size_t bytes) noexcept = 0;
  virtual void upload(void* memory, const void* host, size_t bytes) = 0;
  virtual void download(void* host, const void* memory, size_t bytes) = 0;
  // Waits for work that has been queued.
  virtual void synchronize() {}

  virtual std::unique_ptr<Program> prepare(Graph graph, const CompileOptions& options) = 0;
};

Backend& backend_for(Device device);

// An owned block of a device's memory.
class Buffer {
 public:
  Buffer(Device device, size_t bytes);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  void* data() const { return data_; }

 private:
  Backend& backend_;
  size_t bytes_;
  size_t margin_;  // for guard bytes, on each side
  std::byte* data_;
  std::optional<Guard> guard_;
};

struct MemoryUse {
  size_t live_bytes = 0;
  size_t allocations = 0;  // since the process began
};

// Over the buffers of all devices.
MemoryUse memory_use();

}  // namespace lehr
