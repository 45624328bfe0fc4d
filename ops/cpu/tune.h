#pragma once
#include <cstdint>
#include <cstdlib>
#define tune(name, fallback)                                                                \
  ([] {                                                                                     \
    static const int64_t v = std::getenv(name) ? std::atol(std::getenv(name)) : (fallback); \
    return v;                                                                               \
  }())
