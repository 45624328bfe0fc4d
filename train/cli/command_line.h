#pragma once

#include <lehr/train/cli/commands.h>

namespace lehr {

// The whole `lehr` program, with any energies and objectives registered before the call. Returns the exit
// status. The command `bench` is offered if its implementation is given.
int run_command_line(int argc, const char* const* argv, void (*bench)(const BenchCommand&) = nullptr);

// The same as one energy's own training program: it registers the energy if need be and makes it the default
// model, and a command line that names no command is one for `train`.
int run_training_program(int argc, const char* const* argv, const EnergyKind& energy);

}  // namespace lehr
