#pragma once

#include <map>
#include <string>

namespace lehr::testing {

// What the emulated plugin exports as `lehr_emulator`, for tests to set and read.
struct Emulator {
  bool dry_run = false;  // kernels are loaded but nothing is computed, and every read gives zeros
  bool cudnn_refuses = false;

  std::map<std::string, std::string> sources;  // of the loaded kernels, by name
  long launches = 0;                           // by the host, outside graphs
  long graphs_captured = 0;
  long graphs_launched = 0;
  long waits = 0;  // for a whole stream
  long cudnn_calls = 0;
};

}  // namespace lehr::testing
