#pragma once

#include <lehr/ops/cuda/runtime.h>

#include <filesystem>
#include <unordered_map>

namespace lehr::cuda {

// $XDG_CACHE_HOME/lehr/cuda or ~/.cache/lehr/cuda; empty if there is no home.
std::filesystem::path default_cache_folder();

// The image for a source, from the folder if it is there and intact. A folder that cannot be written to
// costs only time.
std::string compile_cached(const Plugin& plugin, const std::string& source, int architecture,
                           const std::filesystem::path& folder);

// The kernels that are loaded on a GPU. Each is compiled at most once.
class KernelCache {
 public:
  KernelCache(const Plugin& plugin, Runtime& runtime) : plugin_(plugin), runtime_(runtime) {}

  // `definition` is CUDA source that follows the prelude.
  Runtime::Function find(const std::string& name, const std::string& definition);

 private:
  Plugin plugin_;
  Runtime& runtime_;
  std::unordered_map<std::string, Runtime::Function> loaded_;
};

}  // namespace lehr::cuda
