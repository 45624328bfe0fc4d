#include <lehr/train/cli/commands.h>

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
}

}  // namespace lehr
