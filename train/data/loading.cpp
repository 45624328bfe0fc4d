// From a name to a Dataset. A file's first bytes decide its format.

#include <fmt/ranges.h>
#include <lehr/ops/home.h>
#include <lehr/train/data/dataset.h>
#include <lehr/train/data/fit_units.h>
#include <lehr/train/data/formats/cifar.h>
#include <lehr/train/data/formats/csv.h>
#include <lehr/train/data/formats/idx.h>
#include <lehr/train/data/formats/image.h>
#include <lehr/train/data/formats/npz.h>
#include <lehr/train/data/image_folder.h>
#include <lehr/train/data/npy.h>
#include <lehr/train/data/toy_sets.h>

#include <charconv>
#include <ranges>

namespace lehr {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMagicBytes = 8;
constexpr std::string_view kFashionMnist = "fashion-mnist";

// "32", or the height and the width as "32x48".
Shape parse_size(const std::string& text, const char* setting) {
  constexpr int64_t kLongestSide = 1 << 14;
  Shape size;
  for (const auto part : std::views::split(text, 'x')) {
    int64_t side = 0;
    const bool whole =
        std::from_chars(part.data(), part.data() + part.size(), side).ptr == part.data() + part.size();
    require(whole && side >= 1 && side <= kLongestSide && size.rank() < 2,
            "`{}` must be a side or HEIGHTxWIDTH, each from 1 to {}, not '{}'", setting, kLongestSide, text);
    size.push_back(side);
  }
  return {size[0], size[-1]};
}

std::optional<RawArray> read_array(FileReader& reader) {
  if (reader.peek(kMagicBytes).starts_with(kNpyMagic)) return read_npy(reader);
  if (is_idx(reader.peek(kMagicBytes))) return read_idx(reader);
  return std::nullopt;
}

Labels read_labels(const Path& path) {
  return naming_file(path, [&] {
    FileReader reader(path);
    const std::optional<RawArray> numbers = read_array(reader);
    require(numbers.has_value(), "a file of labels must be npy or IDX");
    return labels_from(*numbers);
  });
}

Collection read_cifar_files(const std::vector<Path>& paths) {
  Collection collection;
  collection.channels = 3;
  collection.labels.classes.assign(kCifarClasses.begin(), kCifarClasses.end());
  for (const Path& path : paths) {
    const auto read = [&] {
      FileReader reader(path);
      return read_cifar(reader);
    };
    const CifarBatch batch = paths.size() > 1 ? naming_file(path.filename(), read) : read();
    collection.append(batch.images);
    for (const double label : batch.labels.values())
      collection.labels.of_example.push_back(static_cast<int64_t>(label));
  }
  return collection;
}

// The settings that only a table in a text file has a use for.
constexpr std::array<std::pair<const char*, std::string DataOptions::*>, 4> kTextSettings = {
    {{"ignore", &DataOptions::ignore},
     {"header", &DataOptions::header},
     {"decimal", &DataOptions::decimal},
     {"encoding", &DataOptions::encoding}}};

// The readers below reset each option that they use, so that one left over can be refused.

Collection read_npz(const Path& path, DataOptions& options) {
  const Npz archive(path);
  std::vector<std::string> keys = archive.keys();
  const bool has_labels = std::erase(keys, options.labels) > 0;
  require(!options.key.empty() || keys.size() == 1, "it holds the arrays {}: choose one with `key`",
          fmt::join(archive.keys(), ", "));
  const std::string key = options.key.empty() ? keys[0] : std::exchange(options.key, {});
  Collection collection = collect_array(archive.read(key), options.example, options.allows_missing);
  if (has_labels) collection.labels = labels_from(archive.read(std::exchange(options.labels, {})));
  return collection;
}

Collection read_table(FileReader& reader, DataOptions& options) {
  Table table = parse_table(decode_text(reader.read_rest("text"), options.encoding), options);
  const auto values = std::make_shared<const std::vector<double>>(std::move(table.values));
  const std::string_view bytes(reinterpret_cast<const char*>(values->data()),
                               values->size() * sizeof(double));
  Collection collection;
  collection.append({table.shape, {'f', sizeof(double)}, {values, bytes}});
  if (table.label_column) collection.labels = labels_from(table.columns[*table.label_column].text);
  collection.columns = std::move(table.columns);
  collection.features = std::move(table.features);
  collection.source = std::make_shared<const TableText>(std::move(table.source));
  collection.has_header = table.has_header;
  options.labels.clear();
  for (const auto& [name, field] : kTextSettings) options.*field = DataOptions().*field;
  return collection;
}

Collection read_file(const Path& path, DataOptions& options) {
  const std::string extension = extension_of(extension_of(path) == ".gz" ? path.stem() : path);
  if (extension == ".bin") return read_cifar_files({path});
  FileReader reader(path);
  const std::string start(reader.peek(kMagicBytes));
  require(!start.empty(), "the file is empty");
  if (const auto array = read_array(reader))
    return collect_array(*array, options.example, options.allows_missing);
  if (start.starts_with(kZipMagic)) return read_npz(path, options);
  if (is_image(start)) return collect_image(path.filename(), decode_image(reader.read_rest("data")));
  constexpr std::array<std::string_view, 7> kTextExtensions = {".csv", ".tsv",  ".tab", ".txt",
                                                               ".dat", ".data", ""};
  require(std::ranges::count(kTextExtensions, extension) > 0,
          "this is not a file that lehr reads: give PNG, JPEG, npy, npz, IDX, CIFAR-10's .bin, .csv or .tsv");
  return read_table(reader, options);
}

Collection read_folder(const Path& folder, const SizeRule& rule) {
  std::vector<Path> batches;
  for (int number = 1; number <= 5; ++number) {
    if (const Path batch = folder / fmt::format("data_batch_{}.bin", number); fs::exists(batch))
      batches.push_back(batch);
  }
  return batches.empty() ? read_image_folder(folder, rule) : read_cifar_files(batches);
}

Collection read_fashion_mnist(const DataOptions& options) {
  const char* chosen = std::getenv("LEHR_FASHION_MNIST");
  const Path folder = chosen != nullptr ? chosen : "/usr/share/datasets/fashion-mnist";
  const Path images = folder / "train-images-idx3-ubyte.gz";
  require(fs::exists(images),
          "it is not in {}. Install Debian's or Ubuntu's package dataset-fashion-mnist, or set "
          "LEHR_FASHION_MNIST to a "
          "folder with the files of github.com/zalandoresearch/fashion-mnist",
          folder.string());
  DataOptions plain{.example = options.example};
  Collection collection = naming_file(images, [&] { return read_file(images, plain); });
  collection.labels = read_labels(folder / "train-labels-idx1-ubyte.gz");
  return collection;
}

Collection read_any(const Path& path, DataOptions& options, const SizeRule& rule) {
  if (is_builtin_data(path)) {
    if (path == kFashionMnist) return read_fashion_mnist(options);
    return std::ranges::find(toy_sets(), path.native(), &ToySet::name)->generate();
  }
  if (fs::is_directory(path)) return read_folder(path, rule);
  require(fs::exists(path) || path.has_extension() || path.has_parent_path(),
          "there is no such file, and the built-in sets are {}, {}", kFashionMnist,
          fmt::join(toy_sets() | std::views::transform(&ToySet::name), ", "));
  return read_file(path, options);
}

void use_remaining_options(Collection& collection, const DataOptions& options) {
  require(options.key.empty(), "`key` chooses an array of an npz file, which this is not");
  for (const auto& [name, field] : kTextSettings)
    require(options.*field == DataOptions().*field, "`{}` is for a CSV or TSV table, which this is not",
            name);
  const Kinds kinds(options.kinds);
  require(!collection.is_images() || options.kinds.empty() || kinds.inference == Inference::legacy,
          "`kinds` is for a table, but these are images");
  if (options.units && !collection.is_images()) {
    if (!collection.source && collection[0].shape() == options.example)
      collection.features = options.units->features;
    check_kinds_agree(collection, kinds);
  }
  if (!options.labels.empty()) collection.labels = read_labels(options.labels);
  const int64_t labels = std::ssize(collection.labels.of_example);
  require(labels == 0 || labels == collection.size(), "there are {} examples but {} labels",
          collection.size(), labels);
}

}  // namespace

Dataset load_dataset(const Path& path, const DataOptions& options) {
  require(options.size.empty() || options.patch.empty(), "give either `size` or `patch`, not both");
  const Fit fit = !options.size.empty() ? Fit::resize : !options.patch.empty() ? Fit::patch : Fit::exact;
  const char* setting = fit == Fit::resize ? "size" : "patch";
  std::optional<Shape> size;
  if (fit != Fit::exact) size = parse_size(options.size + options.patch, setting);
  if (size && options.example) {
    require(options.example->rank() == 3 && *size == options.example->range(0, 2),
            "`{}` is {}×{}, but the model takes examples of shape {}", setting, (*size)[0], (*size)[1],
            *options.example);
  }

  return naming_file(path, [&] {
    DataOptions unused = options;
    const bool shrink = fit == Fit::resize && !options.keep_originals;
    Collection collection =
        read_any(path, unused, {size.has_value() || options.any_size, shrink ? size : std::nullopt});
    use_remaining_options(collection, unused);
    Shape example = collection[0].shape();
    require(collection.is_images() || !size, "`{}` is for images, but this is a table", setting);
    if (collection.is_images()) example = size.value_or(example.range(0, 2)).inserted(2, collection.channels);
    return Dataset(std::move(collection), options.example.value_or(example), fit, options.any_size);
  });
}

bool is_builtin_data(const std::string& name, const Path& folder) {
  const bool known = name == kFashionMnist || std::ranges::count(toy_sets(), name, &ToySet::name) > 0;
  return known && (!fs::exists(folder / name) || is_run_folder(folder / name));
}

DataOptions options_for(const Model& model, DataOptions options) {
  const Shape example = model.example();
  options.example = example;
  options.columns = model.units.names();
  options.units = model.units;
  if (model.units.fit != Fit::exact && options.size.empty() && options.patch.empty())
    (model.units.fit == Fit::resize ? options.size : options.patch) =
        fmt::format("{}x{}", example[0], example[1]);
  return options;
}

Path bundled_images(const std::string& part) {
  return home_folder() / "share/lehr/fashion-mnist" / (part + "-images-idx3-ubyte.gz");
}

}  // namespace lehr
