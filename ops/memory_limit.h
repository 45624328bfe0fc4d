#pragma once

#include <lehr/ops/error.h>

namespace lehr {

// A device has no room for a tensor or a program's arena.
struct OutOfMemory : Error {
  using Error::Error;
};

// The bytes that this process may use: the least of the machine's memory, its cgroups' limits and its
// ulimits.
size_t memory_limit();

// What this process holds in memory now, apart from mapped files.
size_t resident_memory();

constexpr double gigabytes(size_t bytes) { return static_cast<double>(bytes) / 1e9; }

}  // namespace lehr
