#pragma once

#include <lehr/ops/backend.h>

namespace lehr::cpu {

Backend& backend();

}  // namespace lehr::cpu
