#pragma once

#include <lehr/models/energy.h>
#include <lehr/models/parameters.h>

namespace lehr {

// All that is needed to build an energy again.
struct Architecture {
  std::string name;
  Shape example;  // H,W,C for images, or the columns of a table
  int64_t width = 16;
  int64_t depth = 3;  // for energies whose name does not fix it
  std::string head = "quadratic";
};

struct EnergyKind {
  std::string name;
  std::string summary;
  std::function<Energy(const Parameters&, const Architecture&)> build;
};

// Makes an energy available by name to training, model files and the command line.
void register_energy(EnergyKind kind);

// For a class that is built from (Parameters, Architecture) and called on a batch.
template <class T>
void register_energy(std::string name, std::string summary) {
  register_energy({std::move(name), std::move(summary),
                   [](const Parameters& parameters, const Architecture& architecture) {
                     return T(parameters, architecture);
                   }});
}

// The zoo, and then what this program has registered.
const std::vector<EnergyKind>& registered_energies();

Energy build_energy(const Parameters& parameters, const Architecture& architecture);

}  // namespace lehr
