#include <lehr/ops/device.h>

#include <lehr/ops/backend.h>
#include <lehr/ops/cpu/cpu_backend.h>
#include <lehr/ops/error.h>
#include <lehr/ops/reference/reference_backend.h>

#include <utility>

namespace lehr {
namespace {

thread_local Device current_device = Device::cpu;

}  // namespace

std::string_view format_as(Device device) { return device == Device::cpu ? "cpu" : "reference"; }

Device parse_device(std::string_view name) {
  for (const Device device : {Device::cpu, Device::reference}) {
    if (name == format_as(device)) return device;
  }
  require(!name.starts_with("cuda"), "device '{}' is not available: lehr has no CUDA backend yet", name);
  fail("unknown device '{}': choose cpu or reference", name);
}

Device default_device() { return current_device; }

DeviceScope::DeviceScope(Device device) : previous_(std::exchange(current_device, device)) {}
DeviceScope::~DeviceScope() { current_device = previous_; }

Backend& backend_for(Device device) { return device == Device::cpu ? cpu::backend() : reference::backend(); }

}  // namespace lehr
