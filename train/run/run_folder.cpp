#include <lehr/train/run/run_folder.h>

#include <dirent.h>
#include <lehr/models/files/model_file.h>
#include <sys/file.h>

#include <cstring>
#include <fstream>

namespace lehr {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRecipe = "recipe.toml";
constexpr const char* kCheckpoint = "checkpoint.safetensors";
constexpr const char* kMetrics = "metrics.csv";
constexpr const char* kMetricsHeading = "step,loss,gradient_norm,lr\n";

// The recipe is written first, so a run can be resumed from the moment that it exists.
constexpr std::string_view kFingerprintMark = "# data fingerprint: ";

std::string first_line(const Path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

}  // namespace

void check_unused(const Path& folder) {
  require(!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder)),
          "{} already exists and is not an empty folder: choose another --out{}", folder.string(),
          fs::exists(folder / kRecipe) ? ", or continue that run with --resume" : "");
}

Path unused_run_path(const std::string& name) {
  Path path = Path("runs") / name;
  for (int number = 2; fs::exists(path); ++number) path = Path("runs") / fmt::format("{}-{}", name, number);
  return path;
}

RunFolder::RunFolder(const Path& path, const Recipe& recipe, const Dataset& data) : path_(path) {
  check_unused(path);
  std::error_code error;
  fs::create_directories(path, error);
  require(!error, "cannot create {}: {}", path.string(), error.message());
  lock();
  check_unused(path);
  write_file(path / kRecipe, fmt::format("{}{}\n{}", kFingerprintMark, data.fingerprint(), to_toml(recipe)));
  write_file(path / kMetrics, kMetricsHeading);
}

RunFolder::RunFolder(const Path& path) : path_(path) {
  require(fs::exists(path / kRecipe), "{} is not a run folder: it has no {}", path.string(), kRecipe);
  lock();
}

void RunFolder::lock() {
  DIR* folder = opendir(path_.c_str());
  require(folder != nullptr, "cannot open {}: {}", path_.string(), std::strerror(errno));
  lock_ = std::shared_ptr<DIR>(folder, closedir);
  require(flock(dirfd(folder), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK,
          "another process is training in {}", path_.string());
}

Recipe RunFolder::recipe() const { return load_recipe(path_ / kRecipe); }

void RunFolder::save(const Trainer& trainer) const {
  TensorFile checkpoint{trainer.state()};
  stamp_format(checkpoint, "checkpoint");
  write_safetensors(path_ / kCheckpoint, checkpoint);
  save_model(path_ / kModelFileName, trainer.model());
}

void RunFolder::restore(Trainer& trainer, const Dataset& data) const {
  const std::string mark = first_line(path_ / kRecipe);
  require(!mark.starts_with(kFingerprintMark) || mark.find(data.fingerprint()) != std::string::npos,
          "the data has changed since the run in {} began, so it cannot be resumed", path_.string());
  if (const Path path = path_ / kCheckpoint; fs::exists(path)) {
    const TensorFile checkpoint = read_safetensors(path);
    naming_file(path, [&] {
      check_format(checkpoint, "checkpoint");
      trainer.restore(checkpoint.tensors);
    });
  }

  std::string kept = kMetricsHeading;
  std::ifstream metrics(path_ / kMetrics);
  for (std::string line; std::getline(metrics, line) && !metrics.eof();) {
    const int64_t step = std::strtoll(line.c_str(), nullptr, 10);
    if (step > 0 && step <= trainer.steps_done()) kept += line + "\n";
  }
  write_file(path_ / kMetrics, kept);
}

void RunFolder::log(const StepReport& report) const {
  std::ofstream metrics(path_ / kMetrics, std::ios::app);
  metrics << fmt::format("{},{:.6g},{:.6g},{:.6g}\n", report.step, report.loss, report.gradient_norm,
                         report.rate)
          << std::flush;
  require(metrics.good(), "cannot write {}: {}", (path_ / kMetrics).string(), std::strerror(errno));
}

}  // namespace lehr
