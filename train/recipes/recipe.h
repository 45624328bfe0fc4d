#pragma once

#include <lehr/models/files/file_io.h>
#include <lehr/models/registry.h>
#include <lehr/train/data/options.h>
#include <lehr/train/objectives/objective.h>
#include <lehr/train/optim/optimizer.h>

#include <variant>

namespace lehr {

// Everything that decides a training run. settings_of describes each field.
struct Recipe {
  std::string data;
  std::string model = "resnet12";
  int64_t width = 16;
  int64_t depth = 3;
  std::string head = "quadratic";
  std::string loss = "mdsm";
  double sigma_min = 0.1;
  double sigma_max = 3;
  std::string spacing = "geometric";
  int64_t steps = 4000;
  int64_t batch = 32;
  double lr = 2e-3;
  int64_t warmup = 100;
  double clip = 100;
  double average = 0.999;
  int64_t preview = 64;
  int64_t checkpoint_every = 1000;
  int64_t seed = 0;
  int64_t sample_every = 0;
  double held_out = 0.05;
  bool flip = false;
  std::string init;
  DataOptions reading;
  int64_t groups = 0;
  bool attention = false;
  bool bias_free = false;
  bool conditional = false;
  double label_dropout = 0.2;
  double sigma_median = 0.5;
  double sigma_spread = 1.3;
  int64_t chain_steps = 20;
  std::string optimizer = "adam";
  double momentum = 0.9;
  double weight_decay = 0;
  int64_t accumulate = 1;
  std::string sampler;

  // Apart from what the data decides.
  Architecture architecture(const Shape& example) const;
  // Makes the settings those of a model that exists.
  void adopt(const Architecture& architecture);
  NoiseLevels noise_levels() const;
  ObjectiveSettings objective_settings(const Architecture& architecture) const;
  Optimizer optimizer_for(const Parameters& parameters) const;
  // Refuses values that make no sense.
  void check() const;
};

// A field of a recipe, under the name that TOML files and command-line flags use.
struct Setting {
  const char* name;
  std::variant<std::string*, int64_t*, double*, bool*> value;
  const char* help;
  bool may_change = false;  // when a run is resumed

  // As TOML writes it.
  std::string text() const;
};

std::vector<Setting> settings_of(Recipe& recipe);
std::vector<Setting> settings_of(DataOptions& options);

// What a run folder's recipe records beside the settings, in the table [run].
using RunFacts = std::map<std::string, std::string>;

// Changes the settings that a TOML text names. `sigma` sets both ends of the range.
RunFacts apply_toml(Recipe& recipe, const std::string& text);
std::string to_toml(Recipe recipe, const RunFacts& facts = {});

struct BuiltinRecipe {
  std::string_view name;
  std::string_view toml;

  // Its opening comments: what it is for, and then its size and time.
  std::vector<std::string_view> description() const;
};

std::span<const BuiltinRecipe> builtin_recipes();

// A built-in recipe by name, or a TOML file. The paths in a file are relative to its own folder.
Recipe load_recipe(const std::string& name_or_path, RunFacts* facts = nullptr);

}  // namespace lehr
