#include <lehr/train/recipes/recipe.h>

#include <fmt/ranges.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/sample.h>
#include <lehr/train/data/dataset.h>
#include <lehr/train/optim/adam.h>
#include <lehr/train/optim/sgd.h>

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
      {"depth", &recipe.depth, "Layers of an mlp or a convnet, or levels of a unet"},
      {"head", &recipe.head, "quadratic or linear"},
      {"groups", &recipe.groups, "Normalise a unet's channels in this many groups; 0 for none"},
      {"attention", &recipe.attention, "Add self-attention to a unet's lowest level"},
      {"bias-free", &recipe.bias_free, "Make a convnet's denoising commute with scaling"},
      {"conditional", &recipe.conditional, "Tell the energy each example's class"},
      {"label-dropout", &recipe.label_dropout,
       "The share of the classes kept from it, so that it also works without"},
      {"loss", &recipe.loss, "The objective; `lehr zoo` lists them"},
      {"sigma-min", &recipe.sigma_min, "The lowest noise level"},
      {"sigma-max", &recipe.sigma_max, "The highest noise level"},
      {"spacing", &recipe.spacing, "Of the noise levels: geometric, linear or log-normal"},
      {"sigma-median", &recipe.sigma_median, "The median of log-normal noise levels"},
      {"sigma-spread", &recipe.sigma_spread, "The deviation of their logarithms"},
      {"chain-steps", &recipe.chain_steps, "MALA steps in each step of pcd"},
      {"optimizer", &recipe.optimizer, "adam, adamw or sgd"},
      {"momentum", &recipe.momentum, "That of sgd, or Adam's first decay"},
      {"weight-decay", &recipe.weight_decay, "For adamw, whose default is 0.01, and sgd"},
      {"steps", &recipe.steps, "Training steps", true},
      {"batch", &recipe.batch, "Examples in a step"},
      {"accumulate", &recipe.accumulate, "Take each batch in this many parts, to save memory", true},
      {"lr", &recipe.lr, "The peak learning rate"},
      {"warmup", &recipe.warmup, "Steps to reach the peak rate"},
      {"clip", &recipe.clip, "The largest gradient norm; 0 for no limit"},
      {"average", &recipe.average, "Decay of the weights' moving average, which is the model saved"},
      {"sampler", &recipe.sampler, "The model's default sampler, wherever it suits", true},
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

Architecture Recipe::architecture(const Shape& example) const {
  return {.name = model,
          .example = example,
          .width = width,
          .depth = depth,
          .head = head,
          .noise_input = find_objective(loss).teaches == Teaches::each_level,
          .groups = groups,
          .attention = attention,
          .bias_free = bias_free};
}

void Recipe::adopt(const Architecture& architecture) {
  model = architecture.name;
  width = architecture.width;
  depth = architecture.depth;
  head = architecture.head;
  groups = architecture.groups;
  attention = architecture.attention;
  bias_free = architecture.bias_free;
  conditional = !architecture.classes.empty();
}

NoiseLevels Recipe::noise_levels() const {
  constexpr std::array<std::string_view, 3> kNames = {"geometric", "linear",
                                                      "log-normal"};  // in Spacing's order
  const auto* const name = std::ranges::find(kNames, spacing);
  require(name != kNames.end(), "unknown spacing '{}': choose from {}", spacing, fmt::join(kNames, ", "));
  return {sigma_min, sigma_max, static_cast<Spacing>(name - kNames.begin()), sigma_median, sigma_spread};
}

ObjectiveSettings Recipe::objective_settings(const Architecture& architecture) const {
  return {architecture, noise_levels(), batch, chain_steps};
}

Optimizer Recipe::optimizer_for(const Parameters& parameters) const {
  if (optimizer == "sgd") return Sgd(parameters, momentum, {clip, average, weight_decay});
  require(optimizer == "adam" || optimizer == "adamw", "unknown optimizer '{}': choose adam, adamw or sgd",
          optimizer);
  require(optimizer == "adamw" || weight_decay == 0, "adam has no weight decay: use --optimizer adamw");
  const double decay = optimizer == "adamw" && weight_decay == 0 ? 0.01 : weight_decay;
  return Adam(parameters, {.beta1 = momentum, .clip = clip, .average = average, .weight_decay = decay});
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
  check_range("accumulate", accumulate, 1, kMostExamples);
  require(label_dropout > 0 && label_dropout < 1, "label-dropout must be between 0 and 1, not {}",
          label_dropout);
  noise_levels().check();
  if (!sampler.empty()) find_sampler(sampler);
  const Teaches teaches = find_objective(loss).teaches;
  require(teaches != Teaches::one_level || sigma_min == sigma_max,
          "{} trains at one noise level: give it with --sigma, such as --sigma 0.3", loss);
  require(teaches != Teaches::each_level || sigma_min < sigma_max,
          "{} needs a range of noise levels: for a single one, use --loss dsm", loss);
  require(teaches != Teaches::each_level || find_energy(model).offers("noise input"),
          "the loss {} needs an energy that is told the noise level, which {} is not: use --loss mdsm", loss,
          model);
}

std::vector<std::string_view> BuiltinRecipe::description() const {
  std::vector<std::string_view> lines;
  for (std::string_view rest = toml; rest.starts_with("# "); rest.remove_prefix(rest.find('\n') + 1))
    lines.push_back(rest.substr(2, rest.find('\n') - 2));
  return lines;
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
  constexpr std::array kDataExtensions = {".csv", ".tsv", ".npy", ".npz", ".gz", ".png", ".jpg"};
  require(
      !std::filesystem::is_directory(path) && std::ranges::count(kDataExtensions, extension_of(path)) == 0,
      "{} is not a recipe: to train on it, give it with --data", name_or_path);
  naming_file(path, [&] {
    constexpr size_t kMostBytes = 1 << 20;
    const std::string text = FileReader(path).read_up_to(kMostBytes + 1);
    require(text.size() <= kMostBytes, "a recipe can be at most {} bytes long", kMostBytes);
    RunFacts found = apply_toml(recipe, text);
    if (facts != nullptr) *facts = std::move(found);
  });
  const Path folder = std::filesystem::absolute(path).parent_path();
  if (!recipe.data.empty() && !is_builtin_data(recipe.data, folder)) recipe.data = folder / recipe.data;
  if (!recipe.init.empty() && !is_shipped_model(recipe.init, folder)) recipe.init = folder / recipe.init;
  if (std::filesystem::is_regular_file(folder / recipe.reading.labels))
    recipe.reading.labels = folder / recipe.reading.labels;
  return recipe;
}

}  // namespace lehr
