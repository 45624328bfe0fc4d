#include <lehr/train/cli/choose_recipe.h>

#include <lehr/models/files/model_file.h>

namespace lehr {

std::string default_recipe(const TrainCommand& command, const Shape& example) {
  const Recipe flags = recipe_under_flags("", command);
  const auto given = [&](const char* name) { return command.given.contains(name); };
  const bool images = example.rank() == 3;

  // Whether the flags ask for a noise input, or rule one out.
  std::optional<bool> told;
  if (given("sigma") || given("head")) told = false;
  if (given("init")) told = load_model(flags.init).takes_noise();
  if (given("loss")) told = find_objective(flags.loss).teaches == Teaches::each_level;

  if (!given("model") && !given("init") && command.own_model.empty()) {
    if (images) return told.value_or(true) ? "unet" : "quick";
    return told.value_or(true) ? "mlp" : "table";
  }
  if (flags.model == "unet") return told.value_or(true) ? "unet" : "unet-mdsm";
  if (flags.model == "mlp") return told.value_or(true) ? "mlp" : "table";
  if (std::ranges::count(builtin_recipes(), flags.model, &BuiltinRecipe::name) > 0) return flags.model;
  if (told.value_or(false)) return images ? "unet" : "mlp";
  return images ? "quick" : "table";
}

Recipe recipe_under_flags(const std::string& name, const TrainCommand& command) {
  Recipe recipe = name.empty() ? Recipe() : load_recipe(name);
  if (!command.own_model.empty() && command.recipe.empty()) recipe.model = command.own_model;
  command.apply_flags(recipe);
  if (!recipe.init.empty()) {
    recipe.adopt(load_model(recipe.init).architecture);
    command.apply_flags(recipe);
  }
  return recipe;
}

}  // namespace lehr
