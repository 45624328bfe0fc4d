#pragma once

#include <lehr/autodiff/tape.h>

namespace lehr {

// The gradient for one input of a primitive, given `g` for its output, before any sum over the axes that the
// input was broadcast along. An undefined tensor stands for zero.
Tensor input_gradient(const Tape::Entry& entry, size_t which, const Tensor& g);

}  // namespace lehr
