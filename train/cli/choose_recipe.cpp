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

// That of the energy, or else one that suits the data.
std::string recipe_of(const std::string& energy, bool noise_input, bool images) {
  if (energy == "unet") return noise_input ? "unet" : "unet-mdsm";
  if (energy == "mlp") return noise_input ? "mlp" : "table";
  if (std::ranges::count(builtin_recipes(), energy, &BuiltinRecipe::name) > 0) return energy;
  if (noise_input) return images ? "unet" : "mlp";
  return images ? "quick" : "table";
}

}  // namespace

RecipeChoice::RecipeChoice(const TrainCommand& command) : command_(command) {
  if (const std::string init = flagged(command.recipe).init; !init.empty()) start_ = load_model(init);
}

Recipe RecipeChoice::flagged(const std::string& name) const {
  Recipe recipe = name.empty() ? Recipe() : load_recipe(name);
  if (!command_.own_model.empty() && command_.recipe.empty()) recipe.model = command_.own_model;
  command_.apply_flags(recipe);
  return recipe;
}

Recipe RecipeChoice::under_flags(const std::string& name) const {
  Recipe recipe = flagged(name);
  if (!start_) return recipe;
  recipe.adopt(start_->architecture);
  if (command_.recipe.empty() || recipe.sampler.empty()) recipe.sampler = start_->sampler;
  if (command_.recipe.empty() && !given("loss") && !given("sigma")) keep_objective_of(*start_, recipe);
  command_.apply_flags(recipe);
  return recipe;
}

std::optional<bool> RecipeChoice::wants_noise_input(const Recipe& flags) const {
  if (given("loss")) return find_objective(flags.loss).teaches == Teaches::each_level;
  if (start_) return start_->takes_noise();
  if (given("sigma") || given("head")) return false;
  return std::nullopt;
}

std::string RecipeChoice::energy_for(const Recipe& flags, bool images) const {
  if (given("model") || start_ || !command_.own_model.empty()) return flags.model;
  if (!images) return "mlp";
  if (flags.bias_free) return "convnet";
  const bool needs_unet = flags.conditional || flags.groups != 0 || flags.attention;
  return needs_unet || wants_noise_input(flags).value_or(true) ? "unet" : flags.model;
}

Recipe RecipeChoice::for_examples(const Shape& example) const {
  Recipe flags = provisional();
  if (!command_.recipe.empty()) return flags;
  const bool images = example.rank() == 3;
  const std::string energy = energy_for(flags, images);
  const bool noise_input = wants_noise_input(flags).value_or(find_energy(energy).offers("noise input"));
  return under_flags(recipe_of(energy, noise_input, images));
}

}  // namespace lehr
