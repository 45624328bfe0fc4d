#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/sample.h>
#include <lehr/train/cli/commands.h>
#include <lehr/train/data/toy_sets.h>

namespace lehr {
namespace {

void print_row(std::string_view name, std::string_view text) { fmt::print("  {:<16}{}\n", name, text); }

void print_section(const char* heading, const auto& entries) {
  fmt::print("{}\n", heading);
  for (const auto& entry : entries) print_row(entry.name, entry.summary);
}

}  // namespace

void run_zoo() {
  fmt::print("Shipped models (lehr sample NAME)\n");
  for (const std::string& name : shipped_models())
    print_row(name, format_as(load_model(shipped_model_path(name)).architecture));
  fmt::print("\nRecipes (lehr train NAME), with their rough training times on two cores\n");
  for (const BuiltinRecipe& recipe : builtin_recipes()) {
    for (std::string_view name = recipe.name; const std::string_view line : recipe.description())
      print_row(std::exchange(name, ""), line);
  }
  print_section("\nEnergies (lehr train --model NAME)", registered_energies());
  print_section("\nObjectives (lehr train --loss NAME)", registered_objectives());
  print_section("\nSamplers (lehr sample --sampler NAME)", registered_samplers());
  print_section("\nData (lehr train --data NAME)", toy_sets());
  print_row("fashion-mnist", "all 60,000 images, from the package dataset-fashion-mnist");
}

}  // namespace lehr
