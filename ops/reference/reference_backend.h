#pragma once

#include <lehr/ops/backend.h>
#include <lehr/ops/compile/kernel.h>
#include <lehr/ops/compile/schedule.h>

namespace lehr::reference {

Backend& backend();

// For a group of one node, of any dtype. The CPU backend uses these for what it has nothing faster for.
KernelPtr make_kernel(const Group& group);

}  // namespace lehr::reference
