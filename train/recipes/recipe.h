#pragma once

#include <lehr/models/files/file_io.h>
#include <lehr/models/registry.h>
#include <lehr/train/objectives/denoising.h>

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

  Architecture architecture(const Shape& example) const { return {model, example, width, depth, head}; }
  Objective objective() const;
  // Refuses values that make no sense.
  void check() const;
};

// A field of a recipe, under the name that TOML files and command-line flags use.
struct Setting {
  const char* name;
  std::variant<std::string*, int64_t*, double*> value;
  const char* help;
};

std::vector<Setting> settings_of(Recipe& recipe);

// Changes the settings that a TOML text names. `sigma` sets both ends of the range.
void apply_toml(Recipe& recipe, const std::string& text);
std::string to_toml(Recipe recipe);

struct BuiltinRecipe {
  std::string_view name;
  std::string_view toml;

  // Its opening comment.
  std::string_view summary() const { return toml.substr(2, toml.find('\n') - 2); }
};

std::span<const BuiltinRecipe> builtin_recipes();

// A built-in recipe by name, or a TOML file. A file's `data` is relative to its own folder.
Recipe load_recipe(const std::string& name_or_path);

}  // namespace lehr
