#include <lehr/train/run/run_folder.h>

#include <lehr/models/files/model_file.h>
#include <lehr/train/apply/ordinary.h>
#include <lehr/train/recipes/settings.h>
#include <lehr/train/run/metrics.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>

namespace lehr {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDecay = "recipe.weight-decay";
constexpr const char* kCheckpoint = "checkpoint.safetensors";
constexpr const char* kInitialModel = "initial.safetensors";

// The settings that a checkpoint depends on, as its metadata has them.
std::map<std::string, std::string> fixed_settings(const Recipe& recipe) {
  std::map<std::string, std::string> fixed;
  for (const auto& [name, value] : settings_of(recipe)) {
    if (!may_change(name)) fixed["recipe." + name] = to_toml(value);
  }
  return fixed;
}

}  // namespace

RunFolder::RunFolder(const Path& path, const Recipe& recipe, RunFacts facts)
    : path_(path), facts_(std::move(facts)) {
  check_unused(path);
  std::error_code error;
  made_folder_ = fs::create_directories(path, error);
  require(!error, "cannot create {}: {}", path.string(), error.message());
  lock();
  check_unused(path);
  // The run keeps its own copy, so that it can be resumed whatever becomes of the original.
  if (!recipe.init.empty()) save_model(path / kInitialModel, load_model(recipe.init));
  write_recipe(recipe);
}

RunFolder::RunFolder(const Path& path) : path_(path) {
  require(fs::exists(path / kRecipeFileName), "{} is not a run folder: it has no {}", path.string(),
          kRecipeFileName);
  if (ranks().is_first()) lock();
  RecipeFile record = read_recipe(path_ / kRecipeFileName);
  recorded_ = std::move(record.settings);
  facts_ = std::move(record.facts);
}

void RunFolder::lock() {
  lock_.reset(std::fopen((path_ / kLockFileName).c_str(), "ae"));
  if (!lock_ || flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) != 0) {
    require(errno != EWOULDBLOCK, "another process is training in {}", path_.string());
    // Some cluster file systems have no locks.
    require(lock_ && (errno == ENOSYS || errno == ENOLCK), "cannot lock {}: {}", path_.string(),
            std::strerror(errno));
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (is_leftover(entry)) fs::remove(entry);
  }
}

void RunFolder::write_recipe(const Recipe& recipe) const {
  Recipe written = recipe;
  if (!recipe.init.empty()) written.init = kInitialModel;
  write_file(path_ / kRecipeFileName, to_toml(written, facts_));
}

void RunFolder::save(const Trainer& trainer) const {
  TensorFile checkpoint{trainer.state(), fixed_settings(trainer.recipe())};
  checkpoint.metadata["last_step"] = std::to_string(trainer.recipe().steps);
  stamp_format(checkpoint, "checkpoint");
  write_safetensors(path_ / kCheckpoint, checkpoint);
  save_model(path_ / kModelFileName, trainer.model());
}

BaseDensity RunFolder::saved_base() const {
  const Path model = path_ / kModelFileName;
  return recorded_.contains("components") && recorded_.at("components") != Value(0) && fs::exists(model)
             ? load_model(model).architecture.base
             : BaseDensity();
}

void RunFolder::restore(Trainer& trainer) const {
  const Recipe& recipe = trainer.recipe();
  const Path path = path_ / kCheckpoint;
  // Starting again would write over the model.
  require(fs::exists(path) || !fs::exists(path_ / kModelFileName),
          "{} is missing: start a new run from this one's model with `init`", path.string());
  if (!fs::exists(path)) return;
  for (const char* name : {kCheckpoint, kModelFileName}) {
    if (ranks().is_first()) check_writable(path_ / name);
  }
  TensorFile checkpoint = read_safetensors(path);
  naming_file(path, [&] {
    // Before version 3, a decay of 0 stood for the optimiser's default.
    if (check_format(checkpoint, "checkpoint") < 3 && checkpoint.metadata.contains(kDecay) &&
        checkpoint.text(kDecay) == "0")
      checkpoint.metadata[kDecay] = text_of(Recipe{.optimizer = recipe.optimizer}.decay());
    for (const auto& [name, value] : fixed_settings(recipe)) {
      // A setting that is newer than the checkpoint cannot have changed.
      if (!checkpoint.metadata.contains(name)) continue;
      require(checkpoint.text(name) == value,
              "it was saved with {} = {}, but {} now says {}: undo that, or start a new run with `init`",
              name.substr(name.find('.') + 1), checkpoint.text(name), kRecipeFileName, value);
    }
    trainer.restore(checkpoint.tensors);
  });
}

void RunFolder::discard() const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename();
    if (name == kRecipeFileName || name == kInitialModel || name == kOrdinaryFileName ||
        name == kMetricsFileName || name == kLockFileName || name.starts_with(kEventFilePrefix))
      fs::remove(entry, ignored);
  }
  if (made_folder_) fs::remove(path_, ignored);
}

}  // namespace lehr
