#include <fmt/ranges.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/sample.h>
#include <lehr/ops/profile.h>
#include <lehr/train/cli/choose_recipe.h>
#include <lehr/train/cli/preview.h>
#include <lehr/train/run/loop.h>
#include <lehr/train/run/progress.h>
#include <lehr/train/run/signals.h>

#include <ranges>

namespace lehr {
namespace {

namespace fs = std::filesystem;

Dataset load_training_data(const Recipe& recipe, const std::optional<Model>& start) {
  DataOptions options = start ? options_for(*start, recipe.reading) : recipe.reading;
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

// Otherwise they would quietly learn from a mixture, or wait for each other for ever.
void check_ranks_start_alike(const std::string& fingerprint, const Trainer& trainer) {
  require(ranks_agree(fingerprint), "the ranks found different data; this one has {}", fingerprint);
  require(ranks_agree(std::to_string(trainer.steps_done())),
          "the ranks found different checkpoints: the run folder must be shared by all nodes");
}

void announce(const Trainer& trainer, const DataSplit& data, const RunFolder& folder) {
  const Recipe& recipe = folder.recipe();
  const Model model = trainer.model();
  const size_t classes = data.training.classes().size();
  tell(fmt::format(
      "{} of width {} ({} parameters) by {} on {} examples of shape {} ({} more held out{}), in {}",
      recipe.model, recipe.width, model.parameters.count(), recipe.loss, data.training.size(),
      data.training.example(), data.held_out.size(), classes > 1 ? fmt::format(", {} classes", classes) : "",
      folder.path().string()));
  constexpr size_t kMostListed = 20;
  if (const std::vector<std::string>& columns = model.units.columns; !columns.empty()) {
    tell(fmt::format("columns: {}{}", fmt::join(columns | std::views::take(kMostListed), ", "),
                     columns.size() > kMostListed ? ", …" : ""));
  }
  if (ranks().count > 1)
    tell(fmt::format("{} ranks of {} threads share each batch", ranks().count, thread_count()));
  if (trainer.steps_done() > 0) tell(fmt::format("resuming after step {}", trainer.steps_done()));
}

void train(Trainer& trainer, const DataSplit& data, const RunFolder& folder, bool profiled) {
  announce(trainer, data, folder);
  std::optional<Profile> profile;
  if (profiled) profile.emplace();
  train_to_end(trainer, data, folder);
  if (profile) fmt::print("{}", profile->table());
  fmt::print("model      {}\n", (folder.path() / kModelFileName).string());
}

// By itself, so that the model given to --init is not held throughout training.
std::pair<Recipe, Dataset> recipe_and_data(const TrainCommand& command) {
  const RecipeChoice choice(command);
  const Recipe provisional = choice.provisional();
  require((command.recipe != "paper-cifar10" && command.recipe != "photo-grey") || !provisional.data.empty(),
          "the recipe {} needs --data: it is not for the bundled images", command.recipe);
  const Dataset all = load_training_data(provisional, choice.start());
  return {choice.for_examples(all.example()), all};
}

void start(const TrainCommand& command) {
  if (!command.out.empty() && ranks().is_first()) check_unused(command.out);
  auto [recipe, all] = recipe_and_data(command);
  make_paths_absolute(recipe, all);
  const DataSplit data = hold_out(all, recipe);

  std::optional<Trainer> trainer(std::in_place, recipe, data.training);
  if (command.given.contains("sampler")) resolved(trainer->model(), {recipe.sampler});
  RunFacts facts = command.machine;
  facts["examples"] = all.fingerprint();
  check_ranks_start_alike(facts["examples"], *trainer);
  if (!ranks().is_first()) return follow_to_end(*trainer, recipe);
  const Path title = !command.recipe.empty() ? command.recipe : all.is_images() ? "quick" : "table";
  const RunFolder folder(command.out.empty() ? unused_run_path(title.stem()) : Path(command.out), recipe,
                         facts);
  try {
    train(*trainer, data, folder, command.profile);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception&) {
    if (trainer->steps_done() == 0) folder.discard();
    throw;
  }
  trainer.reset();
  preview(data, folder);
}

void resume(const TrainCommand& command) {
  RunFolder folder(command.resume);
  // Another device, precision or thread count rounds differently, so those of the start hold by default.
  RunFacts facts = command.machine;
  facts.insert(folder.facts().begin(), folder.facts().end());
  if (facts.contains("threads"))
    set_thread_count(static_cast<int>(std::strtol(facts["threads"].c_str(), nullptr, 10)));
  if (facts.contains("precision")) set_precision(parse_precision(facts["precision"]));
  const DeviceScope scope(facts.contains("device") ? device_of_rank(facts["device"]) : default_device());

  Recipe recipe = folder.recipe();
  command.apply_flags(recipe);
  const Dataset all =
      load_training_data(recipe, recipe.init.empty() ? std::nullopt : std::optional(load_model(recipe.init)));
  const std::string fingerprint = all.fingerprint();
  require(fingerprint == facts["examples"],
          "the data has changed since the run in {} began (from {} to {}): restore it, or start a new run "
          "with --init",
          command.resume, facts["examples"], fingerprint);
  make_paths_absolute(recipe, all);
  const DataSplit data = hold_out(all, recipe);
  {
    Trainer trainer(recipe, data.training);
    folder.restore(trainer);
    require(recipe.steps >= trainer.steps_done(),
            "the run has already taken {} steps, so it cannot end at step {}", trainer.steps_done(),
            recipe.steps);
    check_ranks_start_alike(fingerprint, trainer);
    if (!ranks().is_first()) return follow_to_end(trainer, recipe);
    folder.write_recipe(recipe);
    train(trainer, data, folder, command.profile);
  }
  preview(data, folder);
}

}  // namespace

void run_train(const TrainCommand& command) { command.resume.empty() ? start(command) : resume(command); }

}  // namespace lehr
