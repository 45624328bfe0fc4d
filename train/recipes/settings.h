#pragma once

// A recipe's fields and options under the names that TOML files and front ends use.

#include <lehr/train/recipes/recipe.h>

namespace lehr {

// Every setting with its default, those of the registered energies and objectives included.
Options recipe_settings();
Options reading_settings();

// Refuses a name that is unknown, and a value that is not of its type. `sigma` sets both ends of the range.
void apply_settings(Recipe& recipe, const Settings& settings);
void apply_settings(DataOptions& reading, const Settings& settings);

// Why a setting would have no effect on this recipe, or nothing if it has.
std::string why_unused(const Recipe& recipe, const std::string& name);
// Refuses it under the name `label` if so.
void check_applies(const Recipe& recipe, const std::string& name, const std::string& label);
// Takes out the options that neither the energy nor the objective has.
void drop_unused_options(Recipe& recipe);

// The settings that apply, in the order in which they are shown.
std::vector<std::pair<std::string, Value>> settings_of(Recipe recipe);

// Whether a run's checkpoints stay good when it changes.
bool may_change(const std::string& name);

}  // namespace lehr
