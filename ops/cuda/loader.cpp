#include <lehr/ops/cuda/loader.h>

#include <dlfcn.h>
#include <lehr/ops/error.h>
#include <lehr/ops/home.h>

#include <cstdlib>

namespace lehr::cuda {

std::string default_plugin_path() { return find_plugin("liblehr-cuda.so"); }

std::string plugin_path() {
  const char* chosen = std::getenv("LEHR_CUDA_PLUGIN");
  return chosen != nullptr ? chosen : default_plugin_path();
}

Plugin load_plugin(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string_view reason = dlerror();
    require(reason.starts_with(path), "CUDA needs the CUDA 13 libraries and cuDNN 9 on the library path: {}",
            reason);
    fail("CUDA needs lehr's plugin, which is built where CMake finds the CUDA 13 toolkit and cuDNN 9: {}",
         reason);
  }
  const auto* plugin = static_cast<const Plugin*>(dlsym(library, "lehr_cuda_plugin"));
  require(plugin != nullptr, "{} is not lehr's CUDA plugin", path);
  return *plugin;
}

}  // namespace lehr::cuda
