#pragma once

#include <cstdint>
#include <string_view>

namespace lehr {

enum class Device : std::uint8_t {
  cpu,        // oneDNN, TBB and vector code
  reference,  // plain loops: the oracle for the others
  cuda,       // one NVIDIA GPU
};

std::string_view format_as(Device device);

// "cuda" and "cuda:N" open that GPU, or throw and say what is missing.
Device parse_device(std::string_view name);

// Where this thread makes new tensors. An op runs where its inputs are.
Device default_device();

class DeviceScope {
 public:
  explicit DeviceScope(Device device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  Device previous_;
};

// A GPU works while the host goes on. Reading a tensor waits by itself; timing needs this.
void synchronize(Device device = default_device());

// What a GPU rounds the operands of f32 products and convolutions to. Other devices keep f32.
enum class Precision : std::uint8_t { f32, tf32, bf16 };

std::string_view format_as(Precision precision);
Precision parse_precision(std::string_view name);

// For the whole process. A compiled function keeps the precision that it was traced under.
Precision precision();
void set_precision(Precision precision);

// The size of the CPU's one thread pool. It starts as the cores that affinity and cgroup limits allow.
int thread_count();
// Call it while no other thread is computing.
void set_thread_count(int threads);

}  // namespace lehr
