#include <lehr/train/run/run_folder.h>

#include <lehr/models/files/model_file.h>
#include <lehr/train/run/metrics.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>

namespace lehr {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRecipe = "recipe.toml";
constexpr const char* kCheckpoint = "checkpoint.safetensors";
constexpr const char* kInitialModel = "initial.safetensors";
constexpr const char* kLock = ".lock";

// What a killed process leaves behind, such as recipe.toml.1234.partial.
bool is_leftover(const Path& file) {
  const Path target = file.stem().stem();
  return file.extension() == kPartialExtension &&
         (target == kRecipe || target == kMetricsFileName || target.extension() == ".safetensors" ||
          target.extension() == ".png");
}

// The settings that a checkpoint depends on, as its metadata has them.
std::map<std::string, std::string> fixed_settings(Recipe recipe) {
  std::map<std::string, std::string> fixed;
  for (const Setting& setting : settings_of(recipe)) {
    if (!setting.may_change) fixed[std::string("recipe.") + setting.name] = setting.text();
  }
  return fixed;
}

std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("/._-", c) != nullptr;
  };
  if (std::ranges::all_of(text, plain)) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

void check_unused(const Path& folder) {
  const auto harmless = [](const Path& file) { return file.filename() == kLock || is_leftover(file); };
  require(!fs::exists(folder) ||
              (fs::is_directory(folder) && std::ranges::all_of(fs::directory_iterator(folder), harmless)),
          "{} already exists and is not an empty folder: choose another --out{}", folder.string(),
          fs::exists(folder / kRecipe) ? ", or continue that run with --resume" : "");
}

Path unused_run_path(const std::string& name) {
  Path path = Path("runs") / name;
  for (int number = 2; fs::exists(path); ++number) path = Path("runs") / fmt::format("{}-{}", name, number);
  return path;
}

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
  require(fs::exists(path / kRecipe), "{} is not a run folder: it has no {}", path.string(), kRecipe);
  if (ranks().is_first()) lock();
  recipe_ = load_recipe(path_ / kRecipe, &facts_);
}

void RunFolder::lock() {
  lock_.reset(std::fopen((path_ / kLock).c_str(), "ae"));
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

std::string RunFolder::resume_command() const {
  return shell_word(program_invocation_name) + " train --resume " +
         shell_word(path_.string().starts_with('-') ? "." / path_ : path_);
}

void RunFolder::write_recipe(const Recipe& recipe) {
  recipe_ = recipe;
  Recipe written = recipe;
  if (!recipe.init.empty()) written.init = kInitialModel;
  write_file(path_ / kRecipe, to_toml(written, facts_));
}

void RunFolder::save(const Trainer& trainer) const {
  TensorFile checkpoint{trainer.state(), fixed_settings(recipe_)};
  checkpoint.metadata["last_step"] = std::to_string(recipe_.steps);
  stamp_format(checkpoint, "checkpoint");
  write_safetensors(path_ / kCheckpoint, checkpoint);
  save_model(path_ / kModelFileName, trainer.model());
}

void RunFolder::restore(Trainer& trainer) const {
  const Path path = path_ / kCheckpoint;
  // Starting again would write over the model.
  require(fs::exists(path) || !fs::exists(path_ / kModelFileName),
          "{} is missing: start a new run from this one's model with --init", path.string());
  if (!fs::exists(path)) return;
  const TensorFile checkpoint = read_safetensors(path);
  naming_file(path, [&] {
    check_format(checkpoint, "checkpoint");
    for (const auto& [name, value] : fixed_settings(recipe_)) {
      // A setting that is newer than the checkpoint cannot have changed.
      if (!checkpoint.metadata.contains(name)) continue;
      require(checkpoint.text(name) == value,
              "it was saved with {} = {}, but {} now says {}: undo that, or start a new run with --init",
              name.substr(name.find('.') + 1), checkpoint.text(name), kRecipe, value);
    }
    trainer.restore(checkpoint.tensors);
  });
}

void RunFolder::discard() const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename();
    if (name == kRecipe || name == kInitialModel || name == kMetricsFileName || name == kLock ||
        name.starts_with(kEventFilePrefix))
      fs::remove(entry, ignored);
  }
  if (made_folder_) fs::remove(path_, ignored);
}

}  // namespace lehr
