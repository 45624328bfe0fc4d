#pragma once

#include <lehr/train/data/dataset.h>
#include <lehr/train/recipes/recipe_file.h>

namespace lehr {

struct RecipeRequest {
  std::string recipe;  // a built-in name or a TOML file; if empty, the energy and the data's shape choose one
  Settings settings;
  std::string default_model;  // the energy, unless a recipe or a setting names one
};

struct ResolvedRecipe {
  Recipe recipe;
  Dataset data;
  bool chose_sampler = false;  // the caller or the file did, so it must suit the model
};

// Each layer overrides those before it: the defaults, a built-in recipe, the `init` model's, the file, and
// the caller's settings. One of the last two that would have no effect is refused by name. The data is read
// too, unless it is given.
ResolvedRecipe resolve_recipe(const RecipeRequest& request,
                              const std::optional<Dataset>& data = std::nullopt);

// The recipe that a run recorded, with those few changes that resuming allows.
ResolvedRecipe resolve_resumed(const Settings& recorded, const Settings& changes,
                               const std::optional<Dataset>& data = std::nullopt);

}  // namespace lehr
