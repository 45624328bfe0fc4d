#pragma once

#include <lehr/models/registry.h>

namespace lehr {

struct BenchCommand {
  std::vector<std::string> suites;
  std::vector<std::string> cases;
  std::string json;
  double seconds = 1;
};

// The whole `lehr` program, with any energies, objectives and samplers registered before the call. Returns
// the exit status. The command `bench` is offered if its implementation is given.
int run_command_line(int argc, const char* const* argv, void (*bench)(const BenchCommand&) = nullptr);

// The same as one energy's own training program: it registers the energy if need be and makes it the default
// model, and a command line that names no command is one for `train`.
int run_training_program(int argc, const char* const* argv, const EnergyKind& energy);

}  // namespace lehr
