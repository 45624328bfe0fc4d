#include <lehr/train/data/image_folder.h>

#include <lehr/ops/device.h>
#include <lehr/train/data/formats/image.h>

#include <atomic>
#include <future>
#include <set>

namespace lehr {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const std::string& name) {
  static const std::set<std::string> kSystemFolders = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "lost+found",
                                                       "System Volume Information"};
  return name.starts_with('.') || kSystemFolders.contains(name);
}

// Pictures in other formats are refused, because passing over them would lose data without a word.
bool is_image_name(const std::string& name) {
  static const std::set<std::string> kReadable = {".png", ".jpg", ".jpeg", ".jpe", ".jfif"};
  static const std::set<std::string> kUnreadable = {".avif", ".bmp", ".gif", ".heic", ".jxl",
                                                    ".pgm",  ".ppm", ".tif", ".tiff", ".webp"};
  const std::string extension = extension_of(name);
  require(!kUnreadable.contains(extension), "{} is neither PNG nor JPEG: convert it, or move it away", name);
  return kReadable.contains(extension);
}

// `above` holds the folders that lead here, so that a link back to one is not followed.
void list_images(const Path& folder, const std::string& prefix, std::set<Path> above,
                 std::vector<std::string>& files) {
  if (!above.insert(fs::canonical(folder)).second) return;
  std::vector<std::string> here;
  std::vector<std::string> subfolders;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (is_hidden(name)) continue;
    if (entry.is_directory()) {
      if (!is_run_folder(entry)) subfolders.push_back(name);
    } else if (is_image_name(prefix + name)) {
      here.push_back(name);
    }
  }
  require(!error, "cannot list {}: {}", folder.string(), error.message());
  std::ranges::sort(here, naturally_before);
  std::ranges::sort(subfolders, naturally_before);
  for (const std::string& name : here) files.push_back(prefix + name);
  for (const std::string& name : subfolders) list_images(folder / name, prefix + name + "/", above, files);
}

Labels labels_by_subfolder(const std::vector<std::string>& files) {
  std::vector<std::string> names;
  for (const std::string& file : files) {
    if (file.find('/') == std::string::npos) return {};
    names.push_back(file.substr(0, file.find('/')));
  }
  return labels_from(names);
}

// Grey that was saved as RGB or with a palette is still grey.
bool has_colour(const RawArray& pixels) {
  if (pixels.shape()[2] < 3) return false;
  for (int64_t y = 0; y < pixels.shape()[0]; ++y) {
    const std::vector<double> row = pixels[y].values();
    for (size_t i = 0; i < row.size(); i += pixels.shape()[2]) {
      if (row[i] != row[i + 1] || row[i] != row[i + 2]) return true;
    }
  }
  return false;
}

RawArray shrunk(const RawArray& pixels, const Shape& size) {
  if (pixels.shape()[0] * pixels.shape()[1] <= size.product()) return pixels;
  const Example opaque = with_channels(read_pixels(pixels), pixels.shape()[2] < 3 ? 1 : 3);
  return store_pixels(resized(opaque, size[0], size[1]), pixels.type());
}

// Decodes on every thread. Neighbouring images that are alike share one block of memory.
class FolderReader {
 public:
  FolderReader(const Path& folder, const std::vector<std::string>& files, const SizeRule& rule)
      : folder_(folder),
        files_(files),
        rule_(rule),
        files_in_a_task_(std::clamp<int64_t>(std::ssize(files) / (8 * int64_t{thread_count()}), 1, 256)),
        tasks_(ceil_div(std::ssize(files), files_in_a_task_)) {}

  Collection read() {
    const RawArray first = decode(0);
    first_size_ = first.shape().range(0, 2);
    if (!rule_.may_differ) check_fits_in_memory(first_size_.product() * files_.size(), "its images");
    {
      std::vector<std::future<void>> workers;
      for (int worker = 1; worker < thread_count(); ++worker)
        workers.push_back(std::async(std::launch::async, [this] { work(); }));
      work();
    }
    Collection collection;
    for (Task& task : tasks_) {
      if (task.error) std::rethrow_exception(task.error);
      for (RawArray& block : task.blocks) collection.append(std::move(block));
    }
    collection.channels = colour_ ? 3 : 1;
    return collection;
  }

 private:
  struct Task {
    std::vector<RawArray> blocks;
    std::exception_ptr error;
  };

  RawArray decode(int64_t index) {
    return naming_file(files_[index], [&] {
      const RawArray pixels = decode_image(FileReader(folder_ / files_[index]).read_rest("data"));
      if (!colour_ && has_colour(pixels)) colour_ = true;
      return rule_.shrink_to ? shrunk(pixels, *rule_.shrink_to) : pixels;
    });
  }

  // Tasks start in order and each runs to its end, so the error reported is always that of the first bad
  // file.
  void work() {
    while (!failed_) {
      const int64_t task = next_task_++;
      if (task >= std::ssize(tasks_)) return;
      try {
        const int64_t first = task * files_in_a_task_;
        tasks_[task].blocks = read_blocks(first, std::min(first + files_in_a_task_, std::ssize(files_)));
      } catch (const std::exception&) {
        tasks_[task].error = std::current_exception();
        failed_ = true;
      }
    }
  }

  std::vector<RawArray> read_blocks(int64_t first, int64_t end) {
    std::vector<RawArray> blocks;
    std::string bytes;
    Shape shape;
    NumberType type;
    const auto close_block = [&] {
      if (bytes.empty()) return;
      const int64_t count = std::ssize(bytes) / (shape.product() * type.bytes);
      bytes.shrink_to_fit();
      blocks.emplace_back(shape.inserted(0, count), type, Bytes(std::exchange(bytes, {})));
    };
    for (int64_t index = first; index < end; ++index) {
      const RawArray pixels = decode(index);
      if (pixels.shape() != shape || pixels.type() != type) close_block();
      shape = pixels.shape();
      type = pixels.type();
      require(
          rule_.may_differ || shape.range(0, 2) == first_size_,
          "{} is {}×{} but {} is {}×{}: give `size` to resize the images, or `patch` to cut pieces from them",
          files_[index], shape[0], shape[1], files_[0], first_size_[0], first_size_[1]);
      check_fits_in_memory(held_bytes_ += shape.product() * type.bytes, "the images read so far");
      pixels.append_bytes_to(bytes);
    }
    close_block();
    return blocks;
  }

  const Path& folder_;
  const std::vector<std::string>& files_;
  const SizeRule& rule_;
  int64_t files_in_a_task_;
  std::vector<Task> tasks_;
  Shape first_size_;
  std::atomic<int64_t> next_task_ = 0;
  std::atomic<size_t> held_bytes_ = 0;
  std::atomic<bool> colour_ = false;
  std::atomic<bool> failed_ = false;
};

}  // namespace

bool is_run_folder(const Path& folder) {
  // A data set may have an eval.json of its own.
  const auto is_evaluation = [](const Path& file) {
    constexpr std::array kEndings = {"eval.json", "denoising.png", "samples.png", "neighbours.png"};
    return std::ranges::any_of(kEndings, [&](const char* ending) { return file.native().ends_with(ending); });
  };
  if (fs::exists(folder / "eval.json") && std::ranges::all_of(fs::directory_iterator(folder), is_evaluation))
    return true;
  return fs::exists(folder / "recipe.toml") &&
         (fs::exists(folder / ".lock") || fs::exists(folder / "metrics.csv"));
}

Collection read_image_folder(const Path& folder, const SizeRule& rule) {
  require(!is_run_folder(folder), "this is a run folder, not data");
  std::vector<std::string> files;
  list_images(folder, "", {}, files);
  require(!files.empty(),
          "this folder holds no PNG or JPEG images. If the data is one file in it, name that file");
  Collection collection = FolderReader(folder, files, rule).read();
  collection.labels = labels_by_subfolder(files);
  collection.files = std::move(files);
  return collection;
}

Collection collect_image(const std::string& name, const RawArray& pixels) {
  Collection collection;
  collection.append(pixels.with_new_axis(0));
  collection.files = {name};
  collection.channels = has_colour(pixels) ? 3 : 1;
  return collection;
}

}  // namespace lehr
