#pragma once

#include <lehr/train/cli/commands.h>

namespace lehr {

// The built-in recipe for a command that names none: that of its energy, or else one that suits the data.
std::string default_recipe(const TrainCommand& command, const Shape& example);

// The recipe of that name, or the plain defaults, under the command's flags.
Recipe recipe_under_flags(const std::string& name, const TrainCommand& command);

}  // namespace lehr
