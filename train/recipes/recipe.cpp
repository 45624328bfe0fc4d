#include <lehr/train/recipes/recipe.h>

#include <fmt/ranges.h>
#include <lehr/train/data/dataset.h>

#include <cmath>
#include <ranges>

namespace lehr {

std::vector<Setting> settings_of(DataOptions& options) {
  return {
      {"size", &options.size, "Resize images to this side, or to HEIGHTxWIDTH"},
      {"patch", &options.patch, "Work on pieces of images, of this side or HEIGHTxWIDTH"},
      {"key", &options.key, "The array to take from an npz file"},
      {"labels", &options.labels, "A table's column, an npz file's array, or an npy or IDX file", true},
      {"ignore", &options.ignore, "Columns to leave out, by name or from 1, with commas between"},
      {"header", &options.header, "Whether a table's first row names its columns: auto, yes or no"},
      {"decimal", &options.decimal, "A table's decimal mark: auto, point or comma"},
      {"encoding", &options.encoding, "A table's text encoding, if it is not UTF-8"},
  };
}

std::vector<Setting> settings_of(Recipe& recipe) {
  std::vector<Setting> settings = {
      {"data", &recipe.data, "A file, a folder or a built-in set; the bundled images if empty", true},
      {"init", &recipe.init, "Start from the weights of this model or run", true},
      {"model", &recipe.model, "The energy; `lehr zoo` lists them"},
      {"width", &recipe.width, "Channels in the first layer, or units in each"},
      {"depth", &recipe.depth, "Layers of an mlp"},
      {"head", &recipe.head, "quadratic or linear"},
      {"loss", &recipe.loss, "mdsm (multiscale) or dsm (one noise level)"},
      {"sigma-min", &recipe.sigma_min, "The lowest noise level"},
      {"sigma-max", &recipe.sigma_max, "The highest noise level"},
      {"spacing", &recipe.spacing, "Of the noise levels: geometric or linear"},
      {"steps", &recipe.steps, "Training steps", true},
      {"batch", &recipe.batch, "Examples in a step"},
      {"lr", &recipe.lr, "The peak learning rate"},
      {"warmup", &recipe.warmup, "Steps to reach the peak rate"},
      {"clip", &recipe.clip, "The largest gradient norm; 0 for no limit"},
      {"average", &recipe.average, "Decay of the weights' moving average, which is the model saved"},
      {"preview", &recipe.preview, "Samples to draw at the end; 0 draws none at all", true},
      {"checkpoint-every", &recipe.checkpoint_every, "Steps between checkpoints; 0 for the end only", true},
      {"sample-every", &recipe.sample_every, "Steps between sample grids; 0 spaces them to cost about 1%",
       true},
      {"seed", &recipe.seed, "Decides the first weights, the order of the data and the noise"},
      {"held-out", &recipe.held_out, "The share of the examples, 1000 at most, kept for measuring the loss"},
      {"flip", &recipe.flip, "Mirror images left to right at random"},
  };
  std::ranges::copy(settings_of(recipe.reading), std::back_inserter(settings));
  return settings;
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
  check_range("sample-every", sample_every, 0, kMostSteps);
  check_range("batch", batch, 1, kMostExamples);
  check_range("preview", preview, 0, kMostExamples);
  require(lr > 0 && std::isfinite(lr), "lr must be a positive number, not {}", lr);
  require(held_out >= 0 && held_out < 1, "held-out must be at least 0 and below 1, not {}", held_out);
  objective();
}

std::span<const BuiltinRecipe> builtin_recipes() {
  static constexpr BuiltinRecipe kRecipes[] = {
#include "builtin_recipes.inc"
  };
  return kRecipes;
}

Recipe load_recipe(const std::string& name_or_path, RunFacts* facts) {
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
    RunFacts found = apply_toml(recipe, text);
    if (facts != nullptr) *facts = std::move(found);
  });
  const Path folder = std::filesystem::absolute(path).parent_path();
  if (!recipe.data.empty() && !is_builtin_data(recipe.data, folder)) recipe.data = folder / recipe.data;
  if (!recipe.init.empty()) recipe.init = folder / recipe.init;
  if (std::filesystem::is_regular_file(folder / recipe.reading.labels))
    recipe.reading.labels = folder / recipe.reading.labels;
  return recipe;
}

}  // namespace lehr
