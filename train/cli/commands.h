#pragma once

#include <lehr/train/recipes/recipe.h>

#include <set>

namespace lehr {

struct TrainCommand {
  std::string recipe;
  std::string out;
  std::string resume;
  std::string own_model;        // that of a training program, unless a flag or a recipe says otherwise
  std::set<std::string> given;  // the names of the flags
  std::function<void(Recipe&)> apply_flags;
  RunFacts machine;  // --device, --precision and --threads, if given
  bool profile = false;
};

struct SampleCommand {
  std::vector<std::string> models;
  std::vector<double> weights;
  std::string out = "samples.png";
  std::string sampler;
  std::string label;
  int64_t count = 64;
  std::optional<int64_t> steps;
  int leapfrogs = 10;
  double temperature = 1;
  bool profile = false;
};

// What the commands that take a model to some data have in common.
struct ModelCommand {
  std::string model;
  std::string in;
  std::string out;
  DataOptions reading;
};

struct EnergyCommand : ModelCommand {
  std::string gradient;
  std::string label;
  std::optional<double> sigma;
};

struct DenoiseCommand : ModelCommand {
  std::optional<double> sigma;
};

struct InpaintCommand : ModelCommand {
  std::string mask;
  std::string label;
  int64_t count = 1;
  std::optional<int64_t> steps;
};

struct OutliersCommand : ModelCommand {
  std::string score;
  std::string outlier_class;
};

struct EvalCommand {
  std::vector<std::string> models;
  std::string data;
  std::string training_data;
  std::string out;
  std::vector<std::string> only;
  std::vector<double> sigmas;
  int64_t count = 1000;
  std::string sampler;
  std::optional<int64_t> steps;
  std::optional<int64_t> ais_steps;
  std::optional<int64_t> ais_chains;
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
void run_sample(const SampleCommand& command, const Key& key);
void run_energy(const EnergyCommand& command);
void run_denoise(const DenoiseCommand& command);
void run_inpaint(const InpaintCommand& command, const Key& key);
void run_outliers(const OutliersCommand& command);
void run_eval(const EvalCommand& command, const Key& key);
void run_zoo();
void run_check();

}  // namespace lehr
