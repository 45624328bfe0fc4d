#include <lehr/ops/cuda/kernel_cache.h>

#include <unistd.h>

#include <fstream>

namespace lehr::cuda {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPrelude =
#include <cuda_prelude.inc>
    ;

constexpr size_t kDigestLength = 16;

std::string digest_of(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(text));
}

// Renaming is atomic, so processes can share the folder.
void store(const fs::path& path, const std::string& contents) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const fs::path partial = fmt::format("{}.{}.partial", path.string(), getpid());
  if ((std::ofstream(partial, std::ios::binary) << contents).flush()) fs::rename(partial, path, ignored);
  fs::remove(partial, ignored);
}

}  // namespace

fs::path default_cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != 0) return fs::path(cache) / "lehr/cuda";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != 0 ? fs::path(home) / ".cache/lehr/cuda" : fs::path();
}

std::string compile_cached(const Plugin& plugin, const std::string& source, int architecture,
                           const fs::path& folder) {
  if (folder.empty()) return plugin.compile(source, architecture).image;

  // A file is a digest of the key and the image together, and then the image.
  const std::string key = fmt::format("{}\nsm_{}\n{}", plugin.compiler(), architecture, source);
  const fs::path path = folder / digest_of(key);
  std::ifstream file(path, std::ios::binary);
  const std::string stored(std::istreambuf_iterator<char>(file), {});
  std::string image = stored.substr(std::min(kDigestLength, stored.size()));
  if (stored.starts_with(digest_of(key + image))) return image;

  image = plugin.compile(source, architecture).image;
  store(path, digest_of(key + image) + image);
  return image;
}

Runtime::Function KernelCache::find(const std::string& name, const std::string& definition) {
  Runtime::Function& function = loaded_[definition];
  if (function == nullptr) {
    function = runtime_.load(
        compile_cached(plugin_, kPrelude + definition, runtime_.architecture(), default_cache_folder()),
        name);
  }
  return function;
}

}  // namespace lehr::cuda
