#pragma once

#include <lehr/ops/primitives.h>

namespace lehr::cpu {

// One formula over `count` floats. `out` may be one of the operands; those it does not take are ignored.
using FormulaLoop = void (*)(float* out, const float* a, const float* b, const float* c, int64_t count);

FormulaLoop formula_loop(Op op);

}  // namespace lehr::cpu
