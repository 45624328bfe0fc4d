#pragma once

#include <lehr/autodiff/mask.h>
#include <lehr/autodiff/tape.h>

namespace lehr {

// The risk at an entry's output, given that at one of its inputs.
Risk risk_after(const Tape::Entry& entry, Risk of_input);

// The cotangent for one input of a primitive, given `g` for its output. `risk` is the input's.
Cotangent input_cotangent(const Tape::Entry& entry, size_t which, const Cotangent& g, Risk risk);

// The same for an entry whose custom rule has made `gradient` of g.value.
Cotangent custom_cotangent(const Tape::Entry& entry, size_t which, const Cotangent& g, const Tensor& gradient,
                           Risk risk);

}  // namespace lehr
