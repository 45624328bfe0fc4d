#include <lehr/train/cli/output.h>

#include <fmt/ranges.h>
#include <lehr/train/run/metrics.h>
#include <unistd.h>

namespace lehr {

namespace fs = std::filesystem;

Output::Output(const std::string& path, const std::vector<std::string>& kinds, const std::vector<Path>& keep)
    : path_(path), kind_(path.ends_with('/') || fs::is_directory(path) ? "/" : extension_of(path)) {
  require(std::ranges::count(kinds, kind_) > 0, "cannot write {}: the name must end in {}", path,
          fmt::join(kinds, " or "));
  const Path own = fs::weakly_canonical(fs::absolute(path_));
  for (const Path& kept : keep) {
    const Path other = fs::weakly_canonical(fs::absolute(kept));
    const bool inside = own.string().starts_with((other / "").string());
    require(own != other && !(inside && fs::is_regular_file(own)),
            "cannot write {}: this command also uses it for something else", path);
  }
  if (is("/")) {
    require(!fs::exists(path_) || fs::is_empty(path_), "cannot write into {}: the folder is not empty", path);
    return;
  }
  const Path folder = fs::absolute(path_).parent_path();
  require(fs::is_directory(folder), "cannot write {}: its folder does not exist", path);
  require(access(folder.c_str(), W_OK) == 0, "cannot write {}: its folder is read-only", path);
}

Path metrics_beside(const Path& model) {
  return (fs::is_directory(model) ? model : model.parent_path()) / kMetricsFileName;
}

std::vector<Path> inputs_of(const ModelCommand& command, const std::string& another) {
  std::vector<Path> files = {command.in, metrics_beside(command.model)};
  for (const std::string& name : {command.reading.labels, another}) {
    if (!name.empty()) files.emplace_back(name);
  }
  return files;
}

std::vector<std::string> kinds_for_examples(const Shape& example) {
  if (example.rank() == 3) return {".png", ".npy", "/"};
  return {".png", ".npy", ".csv", ".tsv"};
}

}  // namespace lehr
