#include <lehr/train/recipes/resolve.h>

#include <fmt/ranges.h>
#include <lehr/models/files/model_file.h>
#include <lehr/train/recipes/settings.h>

#include <cmath>
#include <ranges>

namespace lehr {
namespace {

namespace fs = std::filesystem;

Recipe layered(Recipe recipe, std::initializer_list<Settings> layers) {
  for (const Settings& layer : layers) apply_settings(recipe, layer);
  return recipe;
}

std::optional<Model> init_of(const Recipe& recipe) {
  return recipe.init.empty() ? std::nullopt : std::optional(load_model(recipe.init));
}

Dataset load_training_data(const Recipe& recipe, const std::optional<Model>& init) {
  DataOptions options = init ? options_for(*init, recipe.reading) : recipe.reading;
  if (recipe.data.empty() && recipe.conditional && options.labels.empty())
    options.labels = bundled_images("train").replace_filename("train-labels-idx1-ubyte.gz");
  return load_dataset(recipe.data.empty() ? bundled_images("train") : Path(recipe.data), options);
}

// So that the run can be resumed from any working directory.
void make_paths_absolute(Recipe& recipe, const Dataset& data) {
  if (!recipe.data.empty() && !is_builtin_data(recipe.data))
    recipe.data = fs::weakly_canonical(fs::absolute(recipe.data));
  std::string& labels = recipe.reading.labels;
  if (data.collection().columns.empty() && fs::is_regular_file(labels)) labels = fs::canonical(labels);
}

// Whether the settings ask for a noise input or rule one out, if they say.
std::optional<bool> wants_noise_input(const Settings& given, const Recipe& wanted,
                                      const std::optional<Model>& init) {
  if (given.contains("loss")) return find_objective(wanted.loss).teaches == Teaches::each_level;
  if (init) return init->architecture.noise_input;
  const auto rules_it_out = [&](const Option& option) {
    return option.rules_out_noise_input && given.contains(option.name);
  };
  if (given.contains("sigma") || std::ranges::any_of(recipe_settings(), rules_it_out)) return false;
  return std::nullopt;
}

// The first of the usual energies that has all that the settings ask for.
std::string usual_energy(const Recipe& wanted, bool images, bool noise_input) {
  if (!images) return "mlp";
  const std::array<std::string, 4> choices = {noise_input ? "unet" : "resnet12", "unet", "convnet",
                                              "resnet12"};
  const auto found = std::ranges::find_if(choices, [&](const std::string& name) {
    const EnergyKind& kind = find_energy(name);
    return (!wanted.conditional || kind.offers("classes")) &&
           std::ranges::all_of(wanted.options | std::views::keys, [&](const std::string& option) {
             return kind.offers(option) || declares(find_objective(wanted.loss).options, option);
           });
  });
  return found == choices.end() ? choices[0] : *found;
}

// That of the energy, or else one that suits the data. Tables are normalised unless another loss is wanted.
Settings recipe_of(const std::string& energy, bool noise_input, bool images, bool may_be_dual) {
  const char* dense = !images && may_be_dual ? "dual" : "mlp";
  if (energy == "unet") return *builtin_recipe(noise_input ? "unet" : "unet-mdsm");
  if (energy == "mlp") return *builtin_recipe(noise_input ? dense : "table");
  if (const std::optional<Settings> own = builtin_recipe(energy)) return *own;
  if (noise_input) return *builtin_recipe(images ? "unet" : dense);
  return *builtin_recipe(images ? "quick" : "table");
}

bool is_dual(const Model& model) { return measured_log_z(model.parametrization, kSigma0).has_value(); }

// So that the model goes on standing for the same thing, over the same noise, unless another loss is wanted.
void keep_objective_of(const Model& init, const std::optional<std::string>& wanted_loss, Recipe& recipe) {
  constexpr std::array kUsualLosses = {"ssm-vr", "dsm", "mdsm", "ncdsm"};  // in Teaches' order
  const Teaches kind = kind_of(init.parametrization);
  if (wanted_loss && find_objective(*wanted_loss).teaches != kind) return;
  if (find_objective(recipe.loss).teaches != kind) recipe.loss = kUsualLosses[static_cast<int>(kind)];
  if (is_dual(init)) recipe.loss = "dual";
  recipe.sampler = init.sampler;
  const auto [lowest, highest] = training_noise(init.parametrization);
  if (highest == 0 || (lowest == recipe.sigma_min && highest == recipe.sigma_max)) return;
  recipe.sigma_min = lowest;
  recipe.sigma_max = highest;
  recipe.sigma_median = std::sqrt(lowest * highest);
  recipe.sigma_spread = std::log(highest / lowest) / 5;
}

// An objective with noise of its own cannot be given other noise.
void take_own_noise(Recipe& recipe, const Settings& given, const Shape& example) {
  if (!find_objective(recipe.loss).own_noise) return;
  const auto [lowest, highest] = training_noise(recipe.parametrization(example));
  const auto agrees = [](double a, double b) { return std::abs(a - b) <= 0.05 * b; };
  const bool one = given.contains("sigma");
  require(((!one && !given.contains("sigma-min")) || agrees(recipe.sigma_min, lowest)) &&
              ((!one && !given.contains("sigma-max")) || agrees(recipe.sigma_max, highest)),
          "`sigma`, `sigma-min` and `sigma-max` do not apply: the loss {} chooses its own noise, of {} to {}",
          recipe.loss, lowest, highest);
  if (highest == 0) return;
  recipe.sigma_min = lowest;
  recipe.sigma_max = highest;
}

void check_fits(const Recipe& recipe, const Settings& settings) {
  require(!settings.contains("warmup") || recipe.warmup <= recipe.steps / 2,
          "`warmup` can be at most half of the {} steps, not {}", recipe.steps, recipe.warmup);
  require(!settings.contains("accumulate") || recipe.accumulate <= recipe.batch,
          "`accumulate` can be at most the batch of {}, not {}", recipe.batch, recipe.accumulate);
}

void check_obeyed(const Recipe& recipe, const Settings& settings) {
  for (const auto& [name, value] : settings) check_applies(recipe, name, quoted_setting(name));
  check_fits(recipe, settings);
}

// A file may spell out a default, and the caller may leave some of its settings behind by changing the
// energy or the loss.
void check_file_obeyed(const Recipe& as_in_file, const Recipe& recipe, const Settings& file) {
  for (const Option& setting : recipe_settings()) {
    if (setting.value_in(file) != setting.initial && !why_unused(recipe, setting.name).empty())
      check_applies(as_in_file, setting.name, setting.name);
  }
}

RecipeFile file_named(const std::string& name) {
  require(fs::exists(name), "unknown recipe '{}': give a TOML file, or one of {}", name,
          fmt::join(builtin_recipes() | std::views::transform(&BuiltinRecipe::name), ", "));
  return read_recipe(name);
}

ResolvedRecipe finished(Recipe recipe, const Dataset& data, const Settings& given) {
  drop_unused_options(recipe);
  recipe.check();
  make_paths_absolute(recipe, data);
  return {recipe, data, given.contains("sampler") && !recipe.sampler.empty()};
}

}  // namespace

ResolvedRecipe resolve_recipe(const RecipeRequest& request, const std::optional<Dataset>& data) {
  const Settings& caller = request.settings;
  const std::optional<Settings> named = builtin_recipe(request.recipe);
  const RecipeFile record = named || request.recipe.empty() ? RecipeFile() : file_named(request.recipe);
  const Settings& file = record.settings;
  Settings given = caller;
  given.insert(file.begin(), file.end());

  // The upper layers say where the data is, and its shape then decides the lower ones.
  Recipe wanted = layered({}, {named.value_or(Settings()), file, caller});
  const std::optional<Model> init = init_of(wanted);
  if (init && !given.contains("conditional")) wanted.conditional = !init->architecture.classes.empty();
  require(
      data || !wanted.data.empty() || (request.recipe != "paper-cifar10" && request.recipe != "photo-grey"),
      "the recipe {} needs `data`: it is not for the bundled images", request.recipe);
  const Dataset examples = data ? *data : load_training_data(wanted, init);

  Recipe recipe = layered({}, {named.value_or(Settings())});
  std::string energy = given.contains("model") ? wanted.model
                       : init                  ? init->architecture.name
                       : named                 ? recipe.model
                                               : request.default_model;
  if (request.recipe.empty()) {
    const std::optional<bool> noise_input = wants_noise_input(caller, wanted, init);
    if (energy.empty()) energy = usual_energy(wanted, examples.is_images(), noise_input.value_or(true));
    apply_settings(recipe, recipe_of(energy, noise_input.value_or(find_energy(energy).offers("noise input")),
                                     examples.is_images(),
                                     given.contains("loss") ? wanted.loss == "dual"
                                     : init                 ? is_dual(*init)
                                                            : !wanted.conditional));
    // One mixture cannot stand for each of several classes.
    if (wanted.conditional) recipe.options.erase("components");
  }
  // A built-in recipe's sampler was chosen for its energy and its loss.
  if ((!energy.empty() && energy != recipe.model) || (given.contains("loss") && wanted.loss != recipe.loss))
    recipe.sampler.clear();
  if (!energy.empty()) recipe.model = energy;
  if (init) {
    recipe.adopt(init->architecture);
    if (!named)
      keep_objective_of(*init, given.contains("loss") ? std::optional(wanted.loss) : std::nullopt, recipe);
    if (named && recipe.sampler.empty()) recipe.sampler = init->sampler;
  }
  const Recipe as_in_file = layered(recipe, {file});
  recipe = layered(as_in_file, {caller});

  take_own_noise(recipe, caller, examples.example());
  recipe.parametrization(examples.example());
  naming_file(request.recipe, [&] { check_file_obeyed(as_in_file, recipe, file); });
  // A run's record has the warm-up that it was given, which it then cut short.
  if (record.facts.empty() && !caller.contains("steps")) check_fits(recipe, file);
  check_obeyed(recipe, caller);
  return finished(recipe, examples, record.facts.empty() ? given : caller);
}

ResolvedRecipe resolve_resumed(const Settings& recorded, const Settings& changes,
                               const std::optional<Dataset>& data) {
  const Recipe as_recorded = layered({}, {recorded});
  const Recipe recipe = layered(as_recorded, {changes});
  for (const auto& [name, value] : changes) {
    require(may_change(name) && name != "init",
            "`resume` continues a run as it was set up, so it cannot take `{}`: start a new run from it with "
            "`init`",
            name);
  }
  check_file_obeyed(as_recorded, recipe, recorded);
  check_obeyed(recipe, changes);
  return finished(recipe, data ? *data : load_training_data(recipe, init_of(recipe)), changes);
}

}  // namespace lehr
