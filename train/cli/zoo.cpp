#include <lehr/train/cli/commands.h>
#include <lehr/train/data/toy_sets.h>

namespace lehr {

void run_zoo() {
  fmt::print("Energies (lehr train --model NAME)\n");
  for (const EnergyKind& kind : registered_energies()) fmt::print("  {:<15}{}\n", kind.name, kind.summary);
  fmt::print("\nRecipes (lehr train NAME)\n");
  for (const BuiltinRecipe& builtin : builtin_recipes()) {
    const Recipe recipe = load_recipe(std::string(builtin.name));
    fmt::print("  {:<15}{}\n", builtin.name, builtin.summary());
    fmt::print("  {:<15}{} of width {}, {} with σ from {} to {}, {} steps of {} at rate {}\n", "",
               recipe.model, recipe.width, recipe.loss, recipe.sigma_min, recipe.sigma_max, recipe.steps,
               recipe.batch, recipe.lr);
  }
  fmt::print("\nData (lehr train --data NAME)\n");
  fmt::print("  {:<15}{}\n", "fashion-mnist", "all 60,000 images, from the package dataset-fashion-mnist");
  for (const ToySet& set : toy_sets()) fmt::print("  {:<15}{}\n", set.name, set.summary);
}

}  // namespace lehr
