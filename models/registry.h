#pragma once

#include <lehr/models/architecture.h>
#include <lehr/models/energy.h>
#include <lehr/models/parameters.h>

namespace lehr {

// What lets a fully convolutional energy take images of any size, and large ones in tiles.
struct Locality {
  int64_t reach = 0;  // pixels farther apart than this have next to no effect on each other
  int64_t grid = 1;   // shifting an image by a multiple of this just shifts ∇E
};

struct Traits {
  bool smooth = true;     // its gradient has no jumps
  bool confined = false;  // it needs no help to rise far from the data
};

struct ExamplesToFit {
  std::function<Tensor()> read;  // encoded, and in a random order
  CategoricalSlots slots;
};

struct EnergyKind {
  std::string name;
  std::string summary;
  std::function<Energy(const Parameters&, const Architecture&)> build;

  // Its own settings, which become flags, TOML keys and metadata, and the conditions that it can be told.
  Options options;
  // These two are for energies that have such a thing, and may return nothing for some architectures.
  std::function<std::optional<Locality>(const Architecture&)> locality;
  std::function<std::optional<Tensor>(const Parameters&, const Architecture&, const Condition&)> log_z;
  std::function<Traits(const Architecture&)> traits = [](const Architecture&) { return Traits(); };
  bool has_depth = true;
  // For what is fitted to encoded examples before training. It completes the architecture, and gives the
  // weights that are not to start at random.
  std::function<NamedTensors(Architecture&, const ExamplesToFit&)> fit;

  bool offers(std::string_view option) const { return declares(options, option); }
};

// For a class that is built from (Parameters, Architecture) and called on a batch. If it also takes a
// Condition, it is offered noise levels and classes. If it has log_z(Condition), that is its exact log Z.
// A static `options` lists its own settings.
template <class T>
EnergyKind energy_kind(std::string name, std::string summary) {
  EnergyKind kind{std::move(name), std::move(summary),
                  [](const Parameters& parameters, const Architecture& architecture) {
                    return T(parameters, architecture);
                  }};
  if constexpr (requires { Options(T::options); }) kind.options = T::options;
  if constexpr (TakesCondition<T>) kind.options.insert(kind.options.end(), {"noise input", "classes"});
  if constexpr (requires(const T& energy) { energy.log_z(Condition()); }) {
    kind.log_z = [](const Parameters& parameters, const Architecture& architecture,
                    const Condition& condition) { return T(parameters, architecture).log_z(condition); };
    kind.traits = [](const Architecture&) { return Traits{.confined = true}; };
  }
  return kind;
}

// Makes an energy available by name to training, model files and the command line.
void register_energy(EnergyKind kind);

template <class T>
void register_energy(std::string name, std::string summary) {
  register_energy(energy_kind<T>(std::move(name), std::move(summary)));
}

// The zoo, and then what this program has registered.
const std::vector<EnergyKind>& registered_energies();
const EnergyKind& find_energy(const std::string& name);
bool is_in_zoo(const std::string& name);

Energy build_energy(const Parameters& parameters, const Architecture& architecture);

}  // namespace lehr
