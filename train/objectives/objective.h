#pragma once

#include <lehr/models/architecture.h>
#include <lehr/models/energy.h>
#include <lehr/models/parameters.h>
#include <lehr/train/objectives/noise_levels.h>

namespace lehr {

// The mean loss of an energy on a batch of clean examples.
using Objective = std::function<Tensor(const Energy& energy, const Tensor& clean, const Key& key)>;

// What the trained energy stands for, which decides how it denoises and is sampled.
enum class Teaches : std::uint8_t {
  density,     // −log p of the data
  one_level,   // that of the data under noise of one level
  multiscale,  // σ₀²∇E is the way back from noise of any level
  each_level,  // E(y, σ) is that of the data under noise of level σ
};

struct ObjectiveSettings {
  Architecture architecture;
  NoiseLevels levels;
  int64_t batch = 1;
  int64_t chain_steps = 20;
};

struct ObjectiveKind {
  std::string name;
  std::string summary;
  Teaches teaches;
  // What it adds to `state` is f32, and is saved in checkpoints. It may assign to that as it runs.
  std::function<Objective(const ObjectiveSettings&, const Parameters& state)> build;
};

// Makes an objective available to recipes and to --loss.
void register_objective(ObjectiveKind kind);
void register_objective(std::string name, std::string summary, Teaches teaches, Objective objective);

// lehr's own, and then what this program has registered.
const std::vector<ObjectiveKind>& registered_objectives();
const ObjectiveKind& find_objective(const std::string& name);

}  // namespace lehr
