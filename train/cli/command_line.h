#pragma once

#include <lehr/train/cli/commands.h>

namespace lehr {

// The whole `lehr` program, with any energies registered before the call. Returns the exit status.
// The command `bench` is offered if its implementation is given.
int run_command_line(int argc, const char* const* argv, void (*bench)(const BenchCommand&) = nullptr);

}  // namespace lehr
