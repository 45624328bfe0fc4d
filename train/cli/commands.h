#pragma once

#include <lehr/models/inference/langevin.h>
#include <lehr/train/recipes/recipe.h>

namespace lehr {

struct TrainCommand {
  std::string recipe;
  std::string out;
  std::string resume;
  std::function<void(Recipe&)> apply_flags;
  RunFacts machine;  // --device, --precision and --threads, if given
  bool profile = false;
};

struct SampleCommand {
  std::string model;
  std::string out = "samples.png";
  int64_t count = 64;
  int64_t steps = kAnnealingSteps;
  int64_t seed = 0;
  bool profile = false;
};

struct EnergyCommand {
  std::string model;
  std::string in;
  std::string out;
  std::string gradient;
  DataOptions reading;
};

struct DenoiseCommand {
  std::string model;
  std::string in;
  std::string out;
  std::optional<double> sigma;
  DataOptions reading;
};

struct BenchCommand {
  std::vector<std::string> suites;
  std::vector<std::string> cases;
  std::string json;
  double seconds = 1;
};

// Each prints its results on standard output, and throws if it fails.
void run_train(const TrainCommand& command);
void run_sample(const SampleCommand& command);
void run_energy(const EnergyCommand& command);
void run_denoise(const DenoiseCommand& command);
void run_zoo();
void run_check();

}  // namespace lehr
