#include <lehr/train/recipes/recipe_file.h>

#include <lehr/models/files/model_file.h>
#include <lehr/train/data/dataset.h>
#include <lehr/train/recipes/settings.h>

#include <toml.hpp>

namespace lehr {
namespace {

constexpr const char* kFormat = "format";

Value value_of(const std::string& key, const toml::value& value) {
  if (value.is_boolean()) return value.as_boolean();
  if (value.is_integer()) return value.as_integer();
  if (value.is_floating()) return value.as_floating();
  require(value.is_string(), "{} must be a number, true, false or text in quotes", key);
  return value.as_string();
}

toml::table parse_table(const std::string& text) {
  const auto parsed = toml::try_parse_str(text);
  if (parsed.is_ok()) return parsed.unwrap().as_table();
  const toml::error_info& error = parsed.unwrap_err().front();
  fail("line {} is not valid TOML ({})",
       error.locations().empty() ? 1 : error.locations()[0].first.first_line_number(), error.title());
}

// Before format 3, a record also had the settings that were unused, 0 stood for the default decay, and
// columns had no kinds.
void upgrade_record(Settings& settings) {
  settings.try_emplace("kinds", std::string("legacy"));
  Recipe recipe;
  apply_settings(recipe, settings);
  std::erase_if(settings, [&](const auto& setting) { return !why_unused(recipe, setting.first).empty(); });
  if (recipe.weight_decay == 0) settings.erase("weight-decay");
}

}  // namespace

RecipeFile parse_recipe(const std::string& toml) {
  RecipeFile file;
  for (const auto& [written, value] : parse_table(toml)) {
    if (written == "run" && value.is_table()) {
      constexpr std::array<std::string_view, 5> kFacts = {kFormat, "examples", "device", "precision",
                                                          "threads"};
      for (const auto& [name, fact] : value.as_table()) {
        require(std::ranges::count(kFacts, name) > 0,
                "{} stands under [run], where no setting is read: move it above", name);
        file.facts[name] = text_of(value_of(name, fact));
      }
      continue;
    }
    std::string name = written;
    std::ranges::replace(name, '_', '-');
    require(file.settings.emplace(name, value_of(name, value)).second, "{} is set twice", name);
  }
  if (file.facts.erase(kFormat) == 0 && file.facts.contains("examples")) upgrade_record(file.settings);
  return file;
}

RecipeFile read_recipe(const Path& path) {
  constexpr std::array kDataExtensions = {".csv", ".tsv", ".npy", ".npz", ".gz", ".png", ".jpg"};
  require(
      !std::filesystem::is_directory(path) && std::ranges::count(kDataExtensions, extension_of(path)) == 0,
      "{} is not a recipe: to train on it, give it as `data`", path.string());
  return naming_file(path, [&] {
    constexpr size_t kMostBytes = 1 << 20;
    const std::string text = FileReader(path).read_up_to(kMostBytes + 1);
    require(text.size() <= kMostBytes, "a recipe can be at most {} bytes long", kMostBytes);
    RecipeFile file = parse_recipe(text);
    Recipe recipe;
    apply_settings(recipe, file.settings);

    const Path folder = std::filesystem::absolute(path).parent_path();
    if (!recipe.data.empty() && !is_builtin_data(recipe.data, folder))
      file.settings["data"] = folder / recipe.data;
    if (!recipe.init.empty() && !is_shipped_model(recipe.init, folder))
      file.settings["init"] = folder / recipe.init;
    if (std::filesystem::is_regular_file(folder / recipe.reading.labels))
      file.settings["labels"] = folder / recipe.reading.labels;
    return file;
  });
}

std::string to_toml(const Value& value) {
  const auto* const text = std::get_if<std::string>(&value);
  return text != nullptr ? toml::format(toml::value(*text)) : text_of(value);
}

std::string to_toml(const Recipe& recipe, const RunFacts& facts) {
  std::string text;
  for (const auto& [name, value] : settings_of(recipe)) {
    const std::string line = fmt::format("{} = {}\n", name, to_toml(value));
    require(toml::try_parse_str(line).is_ok(), "`{}` is not UTF-8, so a recipe cannot record it", name);
    text += line;
  }
  if (!facts.empty()) text += fmt::format("\n[run]\n{} = {}\n", kFormat, kFormatVersion);
  for (const auto& [name, fact] : facts) text += fmt::format("{} = {}\n", name, to_toml(Value(fact)));
  return text;
}

std::vector<std::string_view> BuiltinRecipe::description() const {
  std::vector<std::string_view> lines;
  for (std::string_view rest = toml; rest.starts_with("# "); rest.remove_prefix(rest.find('\n') + 1))
    lines.push_back(rest.substr(2, rest.find('\n') - 2));
  return lines;
}

std::span<const BuiltinRecipe> builtin_recipes() {
  static constexpr BuiltinRecipe kRecipes[] = {
#include "builtin_recipes.inc"
  };
  return kRecipes;
}

std::optional<Settings> builtin_recipe(std::string_view name) {
  const auto found = std::ranges::find(builtin_recipes(), name, &BuiltinRecipe::name);
  if (found == builtin_recipes().end()) return std::nullopt;
  return parse_recipe(std::string(found->toml)).settings;
}

}  // namespace lehr
