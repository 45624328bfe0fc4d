#include <lehr/models/files/model_file.h>

#include <fmt/ranges.h>
#include <lehr/models/files/features.h>
#include <lehr/models/files/mixtures.h>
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
  require(error == std::errc() && end == text.data() + text.size() && std::isfinite(value),
          "the metadata's {} is damaged: '{}'", key, text);
  return value;
}

template <class T>
T number(const TensorFile& file, const char* key) {
  return parse_number<T>(file.text(key), key);
}

template <class T>
std::vector<T> numbers(const TensorFile& file, const char* key) {
  std::vector<T> values;
  if (!file.metadata.contains(key)) return values;
  for (const auto part : std::views::split(file.text(key), ','))
    values.push_back(parse_number<T>({part.begin(), part.end()}, key));
  return values;
}

std::optional<double> optional_number(const TensorFile& file, const char* key) {
  return file.metadata.contains(key) ? std::optional(number<double>(file, key)) : std::nullopt;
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

std::string key_of(std::string option) {
  std::ranges::replace(option, '-', '_');
  return option;
}

Settings options_of(const TensorFile& file) {
  const Options& declared = find_energy(file.text("model")).options;
  Settings options;
  for (const Option& option : declared) {
    const std::string key = key_of(option.name);
    if (file.metadata.contains(key)) options[option.name] = file.text(key);
  }
  return values_of(declared, options);
}

Architecture architecture_of(const TensorFile& file) {
  Shape example;
  for (const int64_t size : numbers<int64_t>(file, "example")) example.push_back(size);
  return {.name = file.text("model"),
          .example = example,
          .width = number<int64_t>(file, "width"),
          .depth = number<int64_t>(file, "depth"),
          .options = options_of(file),
          .noise_input = flag(file, "noise_input"),
          .classes = names(file, "classes"),
          .mean = optional_number(file, "mean").value_or(0),
          .deviation = optional_number(file, "deviation").value_or(1)};
}

// Before version 3, a table had only names, and two tensors, which this takes out of the file.
std::vector<Feature> standardised_features(TensorFile& file, const Shape& example) {
  std::vector<std::string> columns = names(file, "columns");
  require(columns.empty() || example == Shape{std::ssize(columns)}, "the metadata's columns are damaged");
  std::vector<double> shift(columns.size(), 0);
  std::vector<double> scale(columns.size(), 1);
  if (file.tensors.contains(kShift)) {
    shift = find_tensor(file.tensors, kShift, example).values();
    scale = find_tensor(file.tensors, kScale, example).values();
    file.tensors.erase(kShift);
    file.tensors.erase(kScale);
  }
  columns.resize(shift.size());
  std::vector<Feature> features;
  features.reserve(shift.size());
  for (size_t i = 0; i < shift.size(); ++i)
    features.push_back(standardised_feature(columns[i], shift[i], scale[i]));
  return features;
}

Units units_of(TensorFile& file, const Shape& example) {
  Units units{.features = file.metadata.contains("features") ? features_from_json(file.text("features"))
                                                             : standardised_features(file, example),
              .unit_range = file.text("unit_range") == "true",
              .carried = numbers<int64_t>(file, "carried")};
  require(units.encoded_shape(example) == example, "the metadata's features do not fit examples of shape {}",
          example);
  if (file.metadata.contains("fit")) {
    const auto* const found = std::ranges::find(kFitNames, file.text("fit"));
    require(found != kFitNames.end() && example.rank() == 3, "the metadata's fit is damaged: '{}'",
            file.text("fit"));
    units.fit = static_cast<Fit>(found - kFitNames.begin());
  }
  return units;
}

Parametrization parametrization_of(const TensorFile& file, const Architecture& architecture) {
  if (flag(file, "calibrated")) return Density();
  // Version 1 may lack either end of the range.
  const NoiseRange usual = architecture.noise_input ? NoiseConditioned().noise : Multiscale().noise;
  const std::optional<double> single = optional_number(file, "single_sigma");
  const double highest = single.value_or(optional_number(file, "highest_sigma").value_or(usual.highest));
  const NoiseRange noise{optional_number(file, "lowest_sigma").value_or(std::min(usual.lowest, highest)),
                         highest};
  require(noise.lowest > 0 && noise.lowest <= highest, "the metadata's range of noise is damaged");
  const std::vector<double> log_z = numbers<double>(file, "log_z");
  if (architecture.noise_input)
    return NoiseConditioned{noise, log_z.empty() ? std::nullopt : std::optional(log_z)};
  if (single) return SingleScale{*single};
  const bool is_older_table = check_format(file, "model") < 3 && architecture.example.rank() == 1;
  return Multiscale{noise, is_older_table ? blind_level(noise.levels(128), architecture.example[0])
                                          : optional_number(file, "blind_below").value_or(0)};
}

Support support_of(const TensorFile& file, const Shape& example) {
  Support support{numbers<double>(file, "support_lowest"), numbers<double>(file, "support_highest")};
  const auto count = std::ssize(support.lowest);
  require(std::ranges::equal(support.lowest, support.highest, std::less_equal()) &&
              (count <= 1 || example == Shape{count}),
          "the metadata's support is damaged");
  return support;
}

std::string listed(const auto& numbers) { return fmt::format("{}", fmt::join(numbers, ",")); }

// A key whose value is empty is left out of the file.
std::map<std::string, std::string> metadata_of(const Model& model) {
  const Architecture& architecture = model.architecture;
  const Parametrization& meaning = model.parametrization;
  const auto* const multiscale = std::get_if<Multiscale>(&meaning);
  const auto* const conditioned = std::get_if<NoiseConditioned>(&meaning);
  const auto [lowest, highest] = training_noise(meaning);
  const auto only_if = [](bool applies, const Value& value) { return applies ? text_of(value) : ""; };
  const auto json = [](const std::vector<std::string>& list) {
    return list.empty() ? "" : nlohmann::json(list).dump();
  };
  return {{"model", architecture.name},
          {"example", listed(architecture.example)},
          {"width", text_of(architecture.width)},
          {"depth", text_of(architecture.depth)},
          {"mean", text_of(architecture.mean)},
          {"deviation", text_of(architecture.deviation)},
          {"noise_input", only_if(architecture.noise_input, true)},
          {"classes", json(architecture.classes)},
          {"class_shares", listed(model.class_shares)},
          {"calibrated", only_if(std::holds_alternative<Density>(meaning), true)},
          {"single_sigma", only_if(std::holds_alternative<SingleScale>(meaning), lowest)},
          {"lowest_sigma", only_if(lowest > 0, lowest)},
          {"highest_sigma", only_if(highest > 0, highest)},
          {"blind_below", multiscale != nullptr ? text_of(multiscale->blind_below) : ""},
          {"log_z", conditioned != nullptr && conditioned->log_z ? listed(*conditioned->log_z) : ""},
          {"trust", only_if(architecture.base.defined(), architecture.base.trust)},
          {"support_lowest", listed(model.support.lowest)},
          {"support_highest", listed(model.support.highest)},
          {"sampler", model.sampler},
          {"unit_range", text_of(model.units.unit_range)},
          {"features", model.units.features.empty() ? "" : features_to_json(model.units.features)},
          {"carried", listed(model.units.carried)},
          {"fit", only_if(model.units.fit != Fit::exact, kFitNames[static_cast<int>(model.units.fit)])}};
}

Model model_of(TensorFile file, DType dtype) {
  check_format(file, "model");
  Architecture architecture = architecture_of(file);
  architecture.base = take_base(file, architecture.example, optional_number(file, "trust"));
  const Units units = units_of(file, architecture.example);
  const GaussianMixture mixture = take_gap_mixture(file, architecture.example);
  Model model(architecture, Parameters(file.tensors, dtype));
  for (const std::string& name : file.tensors | std::views::keys) {
    require(std::ranges::count(model.parameters.names(), name) > 0, "the tensor '{}' is not part of a {}",
            name, architecture.name);
  }
  model.units = units;
  model.mixture = mixture;
  model.parametrization = parametrization_of(file, architecture);
  model.support = support_of(file, architecture.example);
  if (file.metadata.contains("sampler")) model.sampler = file.text("sampler");
  model.class_shares = numbers<double>(file, "class_shares");
  require(model.class_shares.empty() || model.class_shares.size() == architecture.classes.size(),
          "the metadata's class_shares are damaged");
  return model;
}

}  // namespace

void stamp_format(TensorFile& file, const std::string& kind) {
  file.metadata["lehr_format"] = std::to_string(kFormatVersion);
  file.metadata["lehr_kind"] = kind;
}

int64_t check_format(const TensorFile& file, const std::string& kind) {
  require(file.metadata.contains("lehr_format"), "this is not a lehr {}: its metadata has no lehr_format",
          kind);
  const auto version = number<int64_t>(file, "lehr_format");
  require(version >= 1, "the metadata's lehr_format is damaged: '{}'", version);
  require(version <= kFormatVersion,
          "its format is version {}, but this lehr reads up to version {}: upgrade lehr", version,
          kFormatVersion);
  require(file.text("lehr_kind") == kind, "this is a {}, not a {}", file.text("lehr_kind"), kind);
  return version;
}

void check_can_save(const Model& model) {
  const auto metadata = metadata_of(model);
  for (const Option& option : find_energy(model.architecture.name).options) {
    require(!option.is_setting() || (!metadata.contains(key_of(option.name)) && option.name != "columns"),
            "the name '{}' is reserved, so no option can have it", option.name);
  }
  for (const std::string& name : model.parameters.names())
    require(name != kShift && name != kScale && !is_mixture_tensor(name), "the parameter name {} is reserved",
            name);
}

void save_model(const Path& path, const Model& model) {
  check_can_save(model);
  const Architecture& architecture = model.architecture;
  TensorFile file{model.parameters.values(), metadata_of(model)};
  std::erase_if(file.metadata, [](const auto& entry) { return entry.second.empty(); });
  for (const auto& [name, value] : values_of(find_energy(architecture.name).options, architecture.options))
    file.metadata[key_of(name)] = text_of(value);
  stamp_format(file, "model");
  put_mixtures(model, file);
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
