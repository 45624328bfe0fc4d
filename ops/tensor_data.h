#pragma once

#include <lehr/ops/backend.h>
#include <lehr/ops/tensor.h>

namespace lehr {

// What a Tensor points to: values in a buffer or, while compiling, a node of a trace.
struct TensorData {
  Spec spec;
  std::shared_ptr<Buffer> buffer;
  std::uint64_t trace = 0;
  int node = -1;
};

// A tensor whose values its maker must write before anyone else sees it.
Tensor allocate_tensor(const Spec& spec);

// Refuses a tensor that was traced and so has no values.
void* memory_of(const Tensor& tensor);

}  // namespace lehr
