#include <lehr/train/recipes/recipe.h>

#include <toml.hpp>

namespace lehr {
namespace {

void read_value(const std::string& key, const toml::value& value, std::string* field) {
  require(value.is_string(), "{} must be text in quotes", key);
  *field = value.as_string();
}

void read_value(const std::string& key, const toml::value& value, int64_t* field) {
  require(value.is_integer(), "{} must be a whole number", key);
  *field = value.as_integer();
}

void read_value(const std::string& key, const toml::value& value, double* field) {
  require(value.is_floating() || value.is_integer(), "{} must be a number", key);
  *field = value.is_integer() ? static_cast<double>(value.as_integer()) : value.as_floating();
}

toml::table parse_table(const std::string& text) {
  const auto parsed = toml::try_parse_str(text);
  if (parsed.is_ok()) return parsed.unwrap().as_table();
  const toml::error_info& error = parsed.unwrap_err().front();
  fail("line {} is not valid TOML ({})",
       error.locations().empty() ? 1 : error.locations()[0].first.first_line_number(), error.title());
}

}  // namespace

void apply_toml(Recipe& recipe, const std::string& text) {
  const std::vector<Setting> settings = settings_of(recipe);
  std::map<std::string, toml::value> given;
  for (const auto& [written, value] : parse_table(text)) {
    std::string key = written;
    std::ranges::replace(key, '_', '-');
    for (const std::string& name :
         key == "sigma" ? std::vector<std::string>{"sigma-min", "sigma-max"} : std::vector{key}) {
      require(given.emplace(name, value).second, "{} is set twice", name);
    }
  }
  for (const auto& [name, value] : given) {
    const auto setting = std::ranges::find(settings, name, &Setting::name);
    require(setting != settings.end(), "unknown setting '{}': `lehr train --help` lists them", name);
    std::visit([&](auto* field) { read_value(name, value, field); }, setting->value);
  }
}

std::string to_toml(Recipe recipe) {
  std::string text;
  for (const Setting& setting : settings_of(recipe)) {
    // fmt writes the shortest digits that read back exactly.
    const auto spell = []<class T>(const T* field) {
      return std::same_as<T, std::string> ? toml::format(toml::value(*field)) : fmt::format("{}", *field);
    };
    text += fmt::format("{} = {}\n", setting.name, std::visit(spell, setting.value));
  }
  return text;
}

}  // namespace lehr
