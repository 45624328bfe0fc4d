#pragma once

#include <lehr/ops/primitives.h>
#include <lehr/ops/tensor.h>

namespace lehr {

// Computes a primitive now or, while compiling, adds it to the trace. The caller has checked the shapes.
Tensor evaluate(const Primitive& primitive, const Spec& result, std::span<const Tensor> inputs);

}  // namespace lehr
