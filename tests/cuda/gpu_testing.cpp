#include <cuda/gpu_testing.h>

#include <dlfcn.h>
#include <lehr/ops/cuda/loader.h>

namespace lehr::testing {
namespace {

Tensors moved_to(Device device, const Tensors& tensors) {
  Tensors result;
  for (const Tensor& tensor : tensors) result.push_back(tensor.to(device));
  return result;
}

}  // namespace

bool has_gpu() {
  try {
    parse_device("cuda");
    return true;
  } catch (const Error& error) {
    // Only something missing is a reason to skip. A GPU that fails to open is a failure.
    if (!std::string_view(error.what()).starts_with("CUDA needs") || is_emulated()) throw;
    skip(error.what());
    return false;
  }
}

bool is_emulated() { return cuda::plugin_path().ends_with("liblehr-cuda-emulated.so"); }

Emulator* emulator() {
  if (!is_emulated()) return nullptr;
  void* plugin = dlopen(cuda::plugin_path().c_str(), RTLD_NOW);
  if (plugin == nullptr) fail("{}", dlerror());
  return static_cast<Emulator*>(dlsym(plugin, "lehr_emulator"));
}

void dry_run(const std::function<void()>& work) {
  if (emulator() == nullptr) return;
  synchronize(Device::cuda);
  emulator()->dry_run = true;
  CHECK_NOTHROW(work());
  emulator()->dry_run = false;
}

void check_on_gpu(const std::function<Tensors(const Tensors&)>& f, const Tensors& inputs, double tolerance) {
  const auto on = [&](Device device, const auto& function) {
    const DeviceScope scope(device);
    return function(moved_to(device, inputs));
  };
  dry_run([&] { on(Device::cuda, f), on(Device::cuda, compile(f)); });
  const Tensors expected = on(Device::reference, f);
  CHECK_PASSES(check_close("eager", on(Device::cuda, f), expected, tolerance));
  CHECK_PASSES(check_close("compiled", on(Device::cuda, compile(f)), expected, tolerance));
}

}  // namespace lehr::testing
