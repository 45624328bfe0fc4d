#pragma once

#include <string>

namespace lehr::cpu {

// Applies the environment's LEHR_CPU_ISA (avx2 or baseline) to our vector code and to oneDNN's.
void limit_instruction_set();

std::string instruction_set();

}  // namespace lehr::cpu
