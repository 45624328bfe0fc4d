#pragma once

#include <lehr/models/architecture.h>
#include <lehr/models/parameters.h>
#include <lehr/models/parametrization.h>
#include <lehr/models/support.h>
#include <lehr/train/objectives/noise_levels.h>

namespace lehr {

// The mean loss of an energy on a batch of clean examples.
using Objective = std::function<Tensor(const Energy& energy, const Tensor& clean, const Key& key)>;

struct ObjectiveSettings {
  Architecture architecture;
  NoiseLevels levels;
  int64_t batch = 1;
  Settings options;  // the objective's own
  Support support;
};

struct ObjectiveKind {
  std::string name;
  std::string summary;
  Teaches teaches;
  // What it adds to `state` is f32, and is saved in checkpoints. It may assign to that as it runs.
  std::function<Objective(const ObjectiveSettings&, const Parameters& state)> build;
  // Its own settings, which become flags and TOML keys.
  Options options;
  // For one that does not read `levels`: the noise that it adds to examples of a shape.
  std::function<NoiseRange(const Shape& example)> own_noise;
  // It ties an energy's levels together, so that measuring log Z makes it a log density.
  bool normalises = false;
  // If it keeps a state, the objective that measures it on held-out examples.
  std::string validation = "ssm-vr";

  // What an energy stands for once this has trained it.
  Parametrization parametrization(const NoiseLevels& levels, const Shape& example) const;
};

// Makes an objective available to recipes, as their `loss`.
void register_objective(ObjectiveKind kind);
// A plain loss cannot read a recipe's noise levels. It states its own, or they are found by watching it.
void register_objective(std::string name, std::string summary, const Parametrization& meaning,
                        Objective objective);
void register_objective(std::string name, std::string summary, Teaches teaches, Objective objective);

// lehr's own, and then what this program has registered.
const std::vector<ObjectiveKind>& registered_objectives();
const ObjectiveKind& find_objective(const std::string& name);

}  // namespace lehr
