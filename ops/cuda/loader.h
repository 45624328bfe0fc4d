#pragma once

#include <lehr/ops/cuda/runtime.h>

namespace lehr::cuda {

// liblehr-cuda.so in the lib folder beside the program's, or else that bare name.
std::string default_plugin_path();

// $LEHR_CUDA_PLUGIN, if it is set.
std::string plugin_path();

// It stays loaded. If it or a library that it needs is missing, the error says which.
Plugin load_plugin(const std::string& path);

}  // namespace lehr::cuda
