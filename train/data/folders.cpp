#include <lehr/train/data/folders.h>

#include <algorithm>

namespace lehr {

namespace fs = std::filesystem;

bool is_leftover(const Path& file) {
  const Path target = file.stem().stem();
  return file.extension() == kPartialExtension &&
         (target == kRecipeFileName || target == kMetricsFileName || target.extension() == ".safetensors" ||
          target.extension() == ".png");
}

void check_unused(const Path& folder) {
  const auto harmless = [](const Path& file) {
    return file.filename() == kLockFileName || is_leftover(file);
  };
  require(!fs::exists(folder) ||
              (fs::is_directory(folder) && std::ranges::all_of(fs::directory_iterator(folder), harmless)),
          "{} already exists and is not an empty folder: choose another `out`{}", folder.string(),
          fs::exists(folder / kRecipeFileName) ? ", or continue that run with `resume`" : "");
}

Path unused_run_path(const std::string& name) {
  Path path = Path("runs") / name;
  for (int number = 2; fs::exists(path); ++number) path = Path("runs") / fmt::format("{}-{}", name, number);
  return path;
}

Path metrics_beside(const Path& model) {
  return (fs::is_directory(model) ? model : model.parent_path()) / kMetricsFileName;
}

}  // namespace lehr
