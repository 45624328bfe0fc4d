#pragma once

// Recipes as TOML: built in, written by users, or recorded by a run.

#include <lehr/models/files/file_io.h>
#include <lehr/train/recipes/recipe.h>

namespace lehr {

// What a run's record has beside the settings, in the table [run].
using RunFacts = std::map<std::string, std::string>;

struct RecipeFile {
  Settings settings;
  RunFacts facts;
};

// The record of an earlier version of lehr comes out as this version would have written it.
RecipeFile parse_recipe(const std::string& toml);
// The paths in a file are relative to its own folder.
RecipeFile read_recipe(const Path& path);

std::string to_toml(const Recipe& recipe, const RunFacts& facts = {});
std::string to_toml(const Value& value);

struct BuiltinRecipe {
  std::string_view name;
  std::string_view toml;

  // Its opening comments: what it is for, and then its size and time.
  std::vector<std::string_view> description() const;
};

std::span<const BuiltinRecipe> builtin_recipes();
std::optional<Settings> builtin_recipe(std::string_view name);

}  // namespace lehr
