#include <lehr/ops/device.h>

#include <lehr/ops/backend.h>
#include <lehr/ops/cpu/cpu_backend.h>
#include <lehr/ops/cuda/cuda_backend.h>
#include <lehr/ops/error.h>
#include <lehr/ops/reference/reference_backend.h>

#include <array>
#include <atomic>
#include <charconv>
#include <optional>
#include <utility>

namespace lehr {
namespace {

thread_local Device current_device = Device::cpu;
std::atomic<Precision> current_precision = Precision::f32;

std::optional<int> gpu_index(std::string_view name) {
  constexpr std::string_view kPrefix = "cuda:";
  if (name == "cuda") return 0;
  if (!name.starts_with(kPrefix)) return std::nullopt;
  int index = -1;
  const bool is_number = std::from_chars(name.begin() + kPrefix.size(), name.end(), index).ptr == name.end();
  return is_number && index >= 0 ? std::optional(index) : std::nullopt;
}

}  // namespace

std::string_view format_as(Device device) {
  constexpr std::array<std::string_view, 3> kNames = {"cpu", "reference", "cuda"};
  return kNames[static_cast<int>(device)];
}

Device parse_device(std::string_view name) {
  for (const Device device : {Device::cpu, Device::reference}) {
    if (name == format_as(device)) return device;
  }
  const std::optional<int> index = gpu_index(name);
  require(index.has_value(), "unknown device '{}': choose cpu, cuda, cuda:N or reference", name);
  cuda::open(*index);
  return Device::cuda;
}

Device default_device() { return current_device; }

DeviceScope::DeviceScope(Device device) : previous_(std::exchange(current_device, device)) {}
DeviceScope::~DeviceScope() { current_device = previous_; }

Backend& backend_for(Device device) {
  switch (device) {
    case Device::cpu: return cpu::backend();
    case Device::cuda: return cuda::backend();
    default: return reference::backend();
  }
}

void synchronize(Device device) { backend_for(device).synchronize(); }

std::string_view format_as(Precision precision) {
  constexpr std::array<std::string_view, 3> kNames = {"f32", "tf32", "bf16"};
  return kNames[static_cast<int>(precision)];
}

Precision parse_precision(std::string_view name) {
  for (const Precision precision : {Precision::f32, Precision::tf32, Precision::bf16}) {
    if (name == format_as(precision)) return precision;
  }
  fail("unknown precision '{}': choose f32, tf32 or bf16", name);
}

Precision precision() { return current_precision; }
void set_precision(Precision precision) { current_precision = precision; }

}  // namespace lehr
