#include <lehr/models/files/model_file.h>

#include <fmt/ranges.h>

#include <charconv>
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

Architecture architecture_of(const TensorFile& file) {
  Shape example;
  for (const auto size : std::views::split(file.text("example"), ',')) {
    example.push_back(parse_number<int64_t>({size.begin(), size.end()}, "example"));
  }
  return {file.text("model"), example, number<int64_t>(file, "width"), number<int64_t>(file, "depth"),
          file.text("head")};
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
  if (file.metadata.contains("columns")) {
    const auto names = nlohmann::json::parse(file.text("columns"), nullptr, false);
    require(names.is_array() && std::ssize(names) == example.product() &&
                std::ranges::all_of(names, &nlohmann::json::is_string),
            "the metadata's columns are damaged");
    names.get_to(units.columns);
  }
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
  if (file.metadata.contains("highest_sigma")) model.highest_sigma = number<double>(file, "highest_sigma");
  if (file.metadata.contains("single_sigma")) model.single_sigma = number<double>(file, "single_sigma");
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
  if (model.highest_sigma) file.metadata["highest_sigma"] = fmt::format("{}", *model.highest_sigma);
  if (model.single_sigma) file.metadata["single_sigma"] = fmt::format("{}", *model.single_sigma);
  if (!model.units.columns.empty()) file.metadata["columns"] = nlohmann::json(model.units.columns).dump();
  if (model.units.fit != Fit::exact) file.metadata["fit"] = kFitNames[static_cast<int>(model.units.fit)];
  require(!file.tensors.contains(kShift) && !file.tensors.contains(kScale),
          "the parameter names {} and {} are reserved", kShift, kScale);
  if (model.units.shift.defined())
    file.tensors.insert({{kShift, model.units.shift}, {kScale, model.units.scale}});
  write_safetensors(path, file);
}

Model load_model(const Path& path, DType dtype) {
  const Path file_path = std::filesystem::is_directory(path) ? path / kModelFileName : path;
  const TensorFile file = read_safetensors(file_path);
  return naming_file(file_path, [&] { return model_of(file, dtype); });
}

}  // namespace lehr
