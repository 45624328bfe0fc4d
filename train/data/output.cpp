#include <lehr/train/data/output.h>

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

namespace lehr {
namespace {

namespace fs = std::filesystem;

// One spelling for all the names of a file, whether or not it exists yet. A pipe has no such spelling.
Path identity_of(const Path& path) {
  std::error_code error;
  const Path canonical = fs::weakly_canonical(fs::absolute(follow_links(path), error), error);
  return error ? path : canonical;
}

void check_apart(const Path& path, const Path& kept) {
  const Path own = identity_of(path);
  const Path other = identity_of(kept);
  const bool inside = own.string().starts_with((other / "").string());
  require(own != other && !(inside && fs::is_regular_file(own)),
          "cannot write {}: this command also uses it for something else", path.string());
}

void check_can_fill(const Path& folder) {
  Path nearest = fs::absolute(follow_links(folder));
  while (!fs::exists(nearest)) nearest = nearest.parent_path();
  require(fs::is_directory(nearest), "cannot write into {}: {} is not a folder", folder.string(),
          nearest.string());
  require(access(nearest.c_str(), W_OK) == 0, "cannot write into {}: {} is read-only", folder.string(),
          nearest.string());
  require(!fs::exists(folder) || fs::is_empty(folder), "cannot write into {}: the folder is not empty",
          folder.string());
}

std::string kind_of(const std::string& path) {
  std::error_code ignored;
  return path.ends_with('/') || fs::is_directory(path, ignored) ? "/" : extension_of(path);
}

}  // namespace

Output::Output(const std::string& path, const std::vector<std::string>& kinds, const std::vector<Path>& keep)
    : path_(path), kind_(kind_of(path)) {
  require(std::ranges::count(kinds, kind_) > 0, "cannot write {}: the name must end in {}", path,
          fmt::join(kinds, " or "));
  for (const Path& kept : keep) check_apart(path_, kept);
  is("/") ? check_can_fill(path_) : check_writable(path_);
}

std::vector<std::string> kinds_for_examples(const Shape& example) {
  if (example.rank() == 3) return {".png", ".npy", "/"};
  return {".png", ".npy", ".csv", ".tsv"};
}

}  // namespace lehr
