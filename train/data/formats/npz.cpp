#include <lehr/train/data/formats/npz.h>

#include <fmt/ranges.h>
#include <lehr/train/data/npy.h>
#include <zip.h>

namespace lehr {

Npz::Npz(const Path& path) : archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  require(archive_ != nullptr, "this npz archive is damaged or cut short");
  for (int64_t entry = 0; entry < zip_get_num_entries(archive_.get(), 0); ++entry) {
    const char* name = zip_get_name(archive_.get(), entry, 0);
    if (name != nullptr && Path(name).extension() == ".npy") keys_.push_back(Path(name).replace_extension());
  }
  require(!keys_.empty(), "this zip archive holds no NumPy arrays: unpack it, or save a spreadsheet as CSV");
}

RawArray Npz::read(const std::string& key) const {
  require(std::ranges::count(keys_, key) > 0, "there is no array '{}': it holds {}", key,
          fmt::join(keys_, ", "));
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(
      zip_fopen(archive_.get(), (key + ".npy").c_str(), 0), zip_fclose);
  return naming_file(key, [&] {
    require(entry != nullptr, "{}", zip_strerror(archive_.get()));
    FileReader reader([&](std::span<char> space) {
      const int64_t got = zip_fread(entry.get(), space.data(), space.size());
      require(got >= 0, "the array is damaged: {}", zip_file_strerror(entry.get()));
      return static_cast<size_t>(got);
    });
    return read_npy(reader);
  });
}

}  // namespace lehr
