#include <lehr/models/files/model_file.h>

#include <fmt/ranges.h>
#include <lehr/ops/home.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

namespace lehr {
namespace {

constexpr const char* kShift = "units.shift";
constexpr const char* kScale = "units.scale";
constexpr std::array<const char*, 3> kFitNames = {"exact", "resize", "patch"};  // in Fit's order

template <class T>
T parse_number(std::string_view text, const char* key) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  require(error == std::errc() && end == text.data() + text.size(), "the metadata's {} is damaged: '{}'", key,
          text);
  return value;
}

template <class T>
T number(const TensorFile& file, const char* key) {
  return parse_number<T>(file.text(key), key);
}

template <class T>
std::vector<T> numbers(const TensorFile& file, const char* key) {
  std::vector<T> values;
  for (const auto part : std::views::split(file.text(key), ','))
    values.push_back(parse_number<T>({part.begin(), part.end()}, key));
  return values;
}

std::optional<double> optional_number(const TensorFile& file, const char* key) {
  if (!file.metadata.contains(key)) return std::nullopt;
  const auto value = number<double>(file, key);
  require(std::isfinite(value), "the metadata's {} is damaged: '{}'", key, value);
  return value;
}

bool flag(const TensorFile& file, const char* key) {
  return file.metadata.contains(key) && file.text(key) == "true";
}

std::vector<std::string> names(const TensorFile& file, const char* key) {
  if (!file.metadata.contains(key)) return {};
  const auto list = nlohmann::json::parse(file.text(key), nullptr, false);
  require(list.is_array() && std::ranges::all_of(list, &nlohmann::json::is_string),
          "the metadata's {} are damaged", key);
  return list.get<std::vector<std::string>>();
}

Architecture architecture_of(const TensorFile& file) {
  Shape example;
  for (const int64_t size : numbers<int64_t>(file, "example")) example.push_back(size);
  return {.name = file.text("model"),
          .example = example,
          .width = number<int64_t>(file, "width"),
          .depth = number<int64_t>(file, "depth"),
          .head = file.text("head"),
          .noise_input = flag(file, "noise_input"),
          .classes = names(file, "classes"),
          .groups = file.metadata.contains("groups") ? number<int64_t>(file, "groups") : 0,
          .attention = flag(file, "attention"),
          .bias_free = flag(file, "bias_free"),
          .mean = optional_number(file, "mean").value_or(0),
          .deviation = optional_number(file, "deviation").value_or(1)};
}

// Takes their tensors out of the file.
Units units_of(TensorFile& file, const Shape& example) {
  Units units{.unit_range = file.text("unit_range") == "true"};
  if (file.tensors.contains(kShift)) {
    units.shift = find_tensor(file.tensors, kShift, example);
    units.scale = find_tensor(file.tensors, kScale, example);
    file.tensors.erase(kShift);
    file.tensors.erase(kScale);
  }
  units.columns = names(file, "columns");
  require(units.columns.empty() || std::ssize(units.columns) == example.product(),
          "the metadata's columns are damaged");
  if (file.metadata.contains("fit")) {
    const auto* const found = std::ranges::find(kFitNames, file.text("fit"));
    require(found != kFitNames.end() && example.rank() == 3, "the metadata's fit is damaged: '{}'",
            file.text("fit"));
    units.fit = static_cast<Fit>(found - kFitNames.begin());
  }
  return units;
}

Model model_of(TensorFile file, DType dtype) {
  check_format(file, "model");
  const Architecture architecture = architecture_of(file);
  const Units units = units_of(file, architecture.example);
  Model model(architecture, Parameters(file.tensors, dtype));
  for (const std::string& name : file.tensors | std::views::keys) {
    require(std::ranges::count(model.parameters.names(), name) > 0, "the tensor '{}' is not part of a {}",
            name, architecture.name);
  }
  model.units = units;
  model.lowest_sigma = optional_number(file, "lowest_sigma");
  model.highest_sigma = optional_number(file, "highest_sigma");
  model.single_sigma = optional_number(file, "single_sigma");
  model.calibrated = flag(file, "calibrated");
  if (file.metadata.contains("sampler")) model.sampler = file.text("sampler");
  if (file.metadata.contains("class_shares")) model.class_shares = numbers<double>(file, "class_shares");
  require(model.class_shares.empty() || model.class_shares.size() == architecture.classes.size(),
          "the metadata's class_shares are damaged");
  return model;
}

}  // namespace

void stamp_format(TensorFile& file, const std::string& kind) {
  file.metadata["lehr_format"] = std::to_string(kFormatVersion);
  file.metadata["lehr_kind"] = kind;
}

void check_format(const TensorFile& file, const std::string& kind) {
  require(file.metadata.contains("lehr_format"), "this is not a lehr {}: its metadata has no lehr_format",
          kind);
  const auto version = number<int64_t>(file, "lehr_format");
  require(version >= 1, "the metadata's lehr_format is damaged: '{}'", version);
  require(version <= kFormatVersion,
          "its format is version {}, but this lehr reads up to version {}: upgrade lehr", version,
          kFormatVersion);
  require(file.text("lehr_kind") == kind, "this is a {}, not a {}", file.text("lehr_kind"), kind);
}

void save_model(const Path& path, const Model& model) {
  const Architecture& architecture = model.architecture;
  TensorFile file{model.parameters.values(),
                  {{"model", architecture.name},
                   {"example", fmt::format("{}", fmt::join(architecture.example, ","))},
                   {"width", std::to_string(architecture.width)},
                   {"depth", std::to_string(architecture.depth)},
                   {"head", architecture.head},
                   {"unit_range", fmt::format("{}", model.units.unit_range)}}};
  stamp_format(file, "model");
  const auto note = [&](const char* key, const auto& value, bool applies) {
    if (applies) file.metadata[key] = fmt::format("{}", value);
  };
  note("mean", architecture.mean, true);
  note("deviation", architecture.deviation, true);
  note("noise_input", true, architecture.noise_input);
  note("classes", nlohmann::json(architecture.classes).dump(), !architecture.classes.empty());
  note("class_shares", fmt::format("{}", fmt::join(model.class_shares, ",")), !model.class_shares.empty());
  note("groups", architecture.groups, architecture.groups != 0);
  note("attention", true, architecture.attention);
  note("bias_free", true, architecture.bias_free);
  note("calibrated", true, model.calibrated);
  note("sampler", model.sampler, !model.sampler.empty());
  note("lowest_sigma", model.lowest_sigma.value_or(0), model.lowest_sigma.has_value());
  note("highest_sigma", model.highest_sigma.value_or(0), model.highest_sigma.has_value());
  note("single_sigma", model.single_sigma.value_or(0), model.single_sigma.has_value());
  note("columns", nlohmann::json(model.units.columns).dump(), !model.units.columns.empty());
  if (model.units.fit != Fit::exact) file.metadata["fit"] = kFitNames[static_cast<int>(model.units.fit)];
  require(!file.tensors.contains(kShift) && !file.tensors.contains(kScale),
          "the parameter names {} and {} are reserved", kShift, kScale);
  if (model.units.shift.defined())
    file.tensors.insert({{kShift, model.units.shift}, {kScale, model.units.scale}});
  write_safetensors(path, file);
}

Path shipped_model_path(const std::string& name) {
  return home_folder() / "share/lehr/models" / (name + ".safetensors");
}

std::vector<std::string> shipped_models() {
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::directory_iterator(shipped_model_path("").parent_path(), absent)) {
    if (entry.path().extension() == ".safetensors") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

bool is_shipped_model(const std::string& name, const Path& folder) {
  return std::ranges::count(shipped_models(), name) > 0 && !std::filesystem::exists(folder / name);
}

Model load_model(const Path& path, DType dtype) {
  if (is_shipped_model(path)) return load_model(shipped_model_path(path), dtype);
  require(std::filesystem::exists(path) || path.has_extension() || path.has_parent_path(),
          "{}: there is no such file or run folder, and the shipped models are {}", path.string(),
          fmt::join(shipped_models(), ", "));
  const Path file_path = std::filesystem::is_directory(path) ? path / kModelFileName : path;
  const TensorFile file = read_safetensors(file_path);
  return naming_file(file_path, [&] { return model_of(file, dtype); });
}

}  // namespace lehr
