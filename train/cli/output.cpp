#include <lehr/train/cli/output.h>

#include <fmt/ranges.h>
#include <lehr/autodiff/shaping.h>
#include <lehr/train/data/npy.h>
#include <lehr/train/data/pictures.h>
#include <unistd.h>

namespace lehr {

namespace fs = std::filesystem;

Output::Output(const std::string& path, const std::vector<std::string>& kinds, const std::vector<Path>& keep)
    : path_(path), kind_(path.ends_with('/') || fs::is_directory(path) ? "/" : path_.extension().string()) {
  std::ranges::transform(kind_, kind_.begin(), [](unsigned char letter) { return std::tolower(letter); });
  require(std::ranges::count(kinds, kind_) > 0, "cannot write {}: the name must end in {}", path,
          fmt::format("{}", fmt::join(kinds, " or ")));
  for (const Path& other : keep) {
    require(fs::weakly_canonical(fs::absolute(other)) != fs::weakly_canonical(fs::absolute(path_)),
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

void Output::write_examples(const Tensor& examples) const {
  if (is(".npy")) return write_npy(path_, examples);
  if (is(".png"))
    return write_png(path_, examples.rank() == 4 ? image_grid(examples) : scatter_plot(examples));
  fs::create_directories(path_);
  const size_t digits = std::to_string(examples.size(0) - 1).size();
  for (int64_t i = 0; i < examples.size(0); ++i) {
    write_png(path_ / fmt::format("{:0{}}.png", i, digits),
              reshape(slice(examples, 0, i, i + 1), examples.shape().without(0)));
  }
}

std::vector<std::string> kinds_for_examples(const Shape& example) {
  if (example.rank() == 3) return {".png", ".npy", "/"};
  return {".png", ".npy"};
}

}  // namespace lehr
