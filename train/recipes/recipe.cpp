#include <lehr/train/recipes/recipe.h>

#include <fmt/ranges.h>

#include <cmath>
#include <ranges>

namespace lehr {

std::vector<Setting> settings_of(Recipe& recipe) {
  return {
      {"data", &recipe.data, "An npy or IDX file of images or of table rows; the bundled images if empty"},
      {"model", &recipe.model, "The energy; `lehr zoo` lists them"},
      {"width", &recipe.width, "Channels in the first layer, or units in each"},
      {"depth", &recipe.depth, "Layers of an mlp"},
      {"head", &recipe.head, "quadratic or linear"},
      {"loss", &recipe.loss, "mdsm (multiscale) or dsm (one noise level)"},
      {"sigma-min", &recipe.sigma_min, "The lowest noise level"},
      {"sigma-max", &recipe.sigma_max, "The highest noise level"},
      {"spacing", &recipe.spacing, "Of the noise levels: geometric or linear"},
      {"steps", &recipe.steps, "Training steps"},
      {"batch", &recipe.batch, "Examples in a step"},
      {"lr", &recipe.lr, "The peak learning rate"},
      {"warmup", &recipe.warmup, "Steps to reach the peak rate"},
      {"clip", &recipe.clip, "The largest gradient norm; 0 for no limit"},
      {"average", &recipe.average, "Decay of the weights' moving average, which is the model saved"},
      {"preview", &recipe.preview, "Samples to draw at the end"},
      {"checkpoint-every", &recipe.checkpoint_every, "Steps between checkpoints; 0 for the end only"},
      {"seed", &recipe.seed, "Decides the first weights, the order of the data and the noise"},
  };
}

Objective Recipe::objective() const {
  require(spacing == "geometric" || spacing == "linear", "unknown spacing '{}': choose geometric or linear",
          spacing);
  if (loss == "mdsm")
    return mdsm(sigma_min, sigma_max, spacing == "linear" ? Spacing::linear : Spacing::geometric);
  require(loss == "dsm", "unknown loss '{}': choose mdsm or dsm", loss);
  require(sigma_min == sigma_max, "dsm trains at one noise level: give it with --sigma, such as --sigma 0.3");
  return dsm(sigma_min);
}

void Recipe::check() const {
  const auto check_range = [](const char* name, int64_t value, int64_t least, int64_t most) {
    require(value >= least && value <= most, "{} must be from {} to {}, not {}", name, least, most, value);
  };
  constexpr int64_t kMostSteps = 1'000'000'000'000;
  constexpr int64_t kMostExamples = 1 << 20;
  check_range("steps", steps, 1, kMostSteps);
  check_range("warmup", warmup, 0, kMostSteps);
  check_range("checkpoint-every", checkpoint_every, 0, kMostSteps);
  check_range("batch", batch, 1, kMostExamples);
  check_range("preview", preview, 0, kMostExamples);
  require(lr > 0 && std::isfinite(lr), "lr must be a positive number, not {}", lr);
  objective();
}

std::span<const BuiltinRecipe> builtin_recipes() {
  static constexpr BuiltinRecipe kRecipes[] = {
#include "builtin_recipes.inc"
  };
  return kRecipes;
}

Recipe load_recipe(const std::string& name_or_path) {
  Recipe recipe;
  const auto builtins = builtin_recipes();
  if (const auto found = std::ranges::find(builtins, name_or_path, &BuiltinRecipe::name);
      found != builtins.end()) {
    apply_toml(recipe, std::string(found->toml));
    return recipe;
  }
  const Path path = name_or_path;
  require(std::filesystem::exists(path), "unknown recipe '{}': give a TOML file, or one of {}", name_or_path,
          fmt::format("{}", fmt::join(builtins | std::views::transform(&BuiltinRecipe::name), ", ")));
  naming_file(path, [&] {
    constexpr size_t kMostBytes = 1 << 20;
    const std::string text = FileReader(path).read_up_to(kMostBytes + 1);
    require(text.size() <= kMostBytes, "a recipe can be at most {} bytes long", kMostBytes);
    apply_toml(recipe, text);
  });
  if (!recipe.data.empty()) recipe.data = path.parent_path() / recipe.data;
  return recipe;
}

}  // namespace lehr
