#pragma once

#include <lehr/autodiff/checks/gradcheck.h>
#include <lehr/autodiff/checks/op_table.h>

namespace lehr {

// Seeded f32 inputs on the default device, with `size` for kAnySize.
Tensors sample_inputs(const OpRow& row, int64_t size);

// f's output, then the first and the second derivatives of a nonlinear function of it.
Tensors value_and_derivatives(const MultiFunction& f, const Tensors& inputs);

// Compares two lists of tensors; `what` starts the message of a failure.
CheckResult check_close(const std::string& what, const Tensors& actual, const Tensors& expected,
                        double tolerance);

// Each tries the default device. Those that compare do so on empty, single and odd sizes.
CheckResult check_derivatives(const OpRow& row);  // orders 1 to 3 against finite differences
CheckResult check_against_reference(const OpRow& row);
CheckResult check_compiled(const OpRow& row);
CheckResult check_complaint(const OpRow& row);

}  // namespace lehr
