#pragma once

#include <lehr/ops/backend.h>

#include <functional>
#include <string>

namespace lehr::cuda {

// Opens the GPU that Device::cuda stands for, or throws and says what is missing. A process has one.
void open(int index);

// Opens GPU 0 unless another is open.
Backend& backend();

std::string gpu_name();

// Lets another library queue work on the GPU's stream.
void with_stream(const std::function<void(void* stream)>& enqueue);

}  // namespace lehr::cuda
