#include <lehr/train/cli/choose_recipe.h>

#include <lehr/models/files/model_file.h>

#include <cmath>

namespace lehr {
namespace {

// So that the model goes on standing for the same thing, over the same noise.
void keep_objective_of(const Model& model, Recipe& recipe) {
  if (model.calibrated) {
    if (find_objective(recipe.loss).teaches != Teaches::density) recipe.loss = "ssm-vr";
    return;
  }
  recipe.loss = model.takes_noise() ? "ncdsm" : model.single_sigma ? "dsm" : "mdsm";
  const double highest = model.single_sigma.value_or(model.highest_sigma.value_or(recipe.sigma_max));
  const double lowest =
      model.single_sigma.value_or(model.lowest_sigma.value_or(std::min(recipe.sigma_min, highest)));
  if (lowest == recipe.sigma_min && highest == recipe.sigma_max) return;
  recipe.sigma_min = lowest;
  recipe.sigma_max = highest;
  recipe.sigma_median = std::sqrt(lowest * highest);
  recipe.sigma_spread = std::log(highest / lowest) / 5;
}

}  // namespace

std::string default_recipe(const TrainCommand& command, const Shape& example) {
  const Recipe flags = recipe_under_flags("", command);
  const auto given = [&](const char* name) { return command.given.contains(name); };
  const bool images = example.rank() == 3;

  // Whether the flags ask for a noise input, or rule one out.
  std::optional<bool> told;
  if (given("sigma") || given("head")) told = false;
  if (given("init")) told = load_model(flags.init).takes_noise();
  if (given("loss")) told = find_objective(flags.loss).teaches == Teaches::each_level;

  std::string model = flags.model;
  if (!given("model") && !given("init") && command.own_model.empty()) {
    const bool needs_unet = flags.conditional || flags.groups != 0 || flags.attention;
    model = !images                             ? "mlp"
            : flags.bias_free                   ? "convnet"
            : told.value_or(true) || needs_unet ? "unet"
                                                : model;
  }
  const bool takes_noise = told.value_or(find_energy(model).offers("noise input"));
  if (model == "unet") return takes_noise ? "unet" : "unet-mdsm";
  if (model == "mlp") return takes_noise ? "mlp" : "table";
  if (std::ranges::count(builtin_recipes(), model, &BuiltinRecipe::name) > 0) return model;
  if (takes_noise) return images ? "unet" : "mlp";
  return images ? "quick" : "table";
}

Recipe recipe_under_flags(const std::string& name, const TrainCommand& command) {
  Recipe recipe = name.empty() ? Recipe() : load_recipe(name);
  if (!command.own_model.empty() && command.recipe.empty()) recipe.model = command.own_model;
  command.apply_flags(recipe);
  if (!recipe.init.empty()) {
    const Model start = load_model(recipe.init);
    recipe.adopt(start.architecture);
    const bool chosen =
        !command.recipe.empty() || command.given.contains("loss") || command.given.contains("sigma");
    if (!chosen) keep_objective_of(start, recipe);
    command.apply_flags(recipe);
  }
  return recipe;
}

}  // namespace lehr
