#pragma once

#include <cstdint>
#include <string_view>

namespace lehr {

enum class Device : std::uint8_t {
  cpu,        // oneDNN, TBB and vector code
  reference,  // plain loops: the oracle for the others
};

std::string_view format_as(Device device);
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

// The size of the CPU's one thread pool. It starts as the cores that affinity and cgroup limits allow.
int thread_count();
// Call it while no other thread is computing.
void set_thread_count(int threads);

}  // namespace lehr
