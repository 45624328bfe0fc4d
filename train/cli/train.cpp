#include <lehr/models/files/model_file.h>
#include <lehr/ops/profile.h>
#include <lehr/train/cli/commands.h>
#include <lehr/train/data/pictures.h>
#include <lehr/train/eval/denoising.h>
#include <lehr/train/run/loop.h>
#include <lehr/train/run/progress.h>

namespace lehr {
namespace {

Dataset load_training_data(const std::string& path) {
  return load_dataset(path.empty() ? bundled_images("train") : Path(path));
}

// Up to `most` examples, and no more than some megabytes of them.
Tensor first_examples(const Dataset& data, int64_t most) {
  constexpr int64_t kMostValues = 1 << 21;
  return data.rows(0, std::min({data.size(), most, ceil_div(kMostValues, data.example().product())}));
}

void show_denoising(const Model& model, const Recipe& recipe, const Dataset& data, const Path& path) {
  const bool held_out = recipe.data.empty();
  const Tensor clean =
      held_out ? first_examples(load_dataset(bundled_images("test")), 500) : first_examples(data, 100);
  const std::vector<DenoisingTrial> trials = try_denoising(model, clean, Key(recipe.seed).fold(-1));
  std::string scores;
  for (const DenoisingTrial& trial : trials)
    scores += fmt::format("  {:.1f} dB at σ {:g}", trial.psnr, trial.sigma);
  write_png(path, denoising_picture(clean, trials));
  fmt::print("blind denoising of {} {} images:{}\n", clean.size(0), held_out ? "test" : "training", scores);
  fmt::print("denoising  {}\n", path.string());
}

void show_samples(const Model& model, const Recipe& recipe, const Dataset& data, const Path& path) {
  Progress progress("sampling", kAnnealingSteps);
  const Tensor samples = sample(model, recipe.preview, Key(recipe.seed), kAnnealingSteps,
                                [&](int64_t done) { progress.update(done); });
  write_png(path, data.is_images() ? image_grid(samples) : scatter_plot(samples, first_examples(data, 5000)));
  fmt::print("samples    {}\n", path.string());
}

void finish_run(Trainer& trainer, const Recipe& recipe, const Dataset& data, const RunFolder& folder,
                bool profiled) {
  fmt::print(stderr, "{} of width {} ({} parameters) by {} on {} examples of shape {}, in {}\n", recipe.model,
             recipe.width, trainer.model().parameters.count(), recipe.loss, data.size(), data.example(),
             folder.path().string());
  {
    std::optional<Profile> profile;
    if (profiled) profile.emplace();
    train_to_end(trainer, recipe, folder);
    if (profile) fmt::print("{}", profile->table());
  }
  fmt::print("model      {}\n", (folder.path() / kModelFileName).string());
  if (recipe.preview == 0) return;

  const Model model = trainer.model();
  if (data.is_images()) show_denoising(model, recipe, data, folder.path() / "denoising.png");
  try {
    show_samples(model, recipe, data, folder.path() / "samples.png");
  } catch (const Error& error) {
    fail("the model is saved, but no samples were drawn: {}", error.what());
  }
}

void resume(const TrainCommand& command) {
  const RunFolder folder(command.resume);
  const Recipe recipe = folder.recipe();
  const Dataset data = load_training_data(recipe.data);
  Trainer trainer(recipe, data);
  folder.restore(trainer, data);
  finish_run(trainer, recipe, data, folder, command.profile);
}

}  // namespace

void run_train(const TrainCommand& command) {
  if (!command.resume.empty()) return resume(command);
  if (!command.out.empty()) check_unused(command.out);

  Recipe recipe = command.recipe.empty() ? Recipe() : load_recipe(command.recipe);
  require(!command.recipe.starts_with("paper-") || !command.data.empty() || !recipe.data.empty(),
          "the recipe {} needs --data: the bundled images are not the paper's data", command.recipe);
  const Dataset data = load_training_data(command.data.empty() ? recipe.data : command.data);
  const std::string name = !command.recipe.empty() ? command.recipe : data.is_images() ? "quick" : "table";
  if (command.recipe.empty()) recipe = load_recipe(name);
  command.apply_flags(recipe);
  if (!recipe.data.empty()) recipe.data = std::filesystem::absolute(recipe.data).lexically_normal();

  Trainer trainer(recipe, data);
  const RunFolder folder(command.out.empty() ? unused_run_path(Path(name).stem()) : Path(command.out), recipe,
                         data);
  finish_run(trainer, recipe, data, folder, command.profile);
}

}  // namespace lehr
