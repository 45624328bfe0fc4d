#include <lehr/train/recipes/recipe.h>

#include <toml.hpp>

namespace lehr {
namespace {

void read_value(const std::string& key, const toml::value& value, std::string* field) {
  require(value.is_string() || value.is_integer(), "{} must be text in quotes", key);
  *field = value.is_string() ? value.as_string() : std::to_string(value.as_integer());
}

void read_value(const std::string& key, const toml::value& value, bool* field) {
  require(value.is_boolean(), "{} must be true or false", key);
  *field = value.as_boolean();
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

RunFacts apply_toml(Recipe& recipe, const std::string& text) {
  const std::vector<Setting> settings = settings_of(recipe);
  std::map<std::string, toml::value> given;
  RunFacts facts;
  for (const auto& [written, value] : parse_table(text)) {
    if (written == "run" && value.is_table()) {
      for (const auto& [name, fact] : value.as_table()) read_value(name, fact, &facts[name]);
      continue;
    }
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
  return facts;
}

std::string Setting::text() const {
  // fmt writes the shortest digits that read back exactly.
  const auto spell = []<class T>(const T* field) {
    return std::same_as<T, std::string> ? toml::format(toml::value(*field)) : fmt::format("{}", *field);
  };
  return std::visit(spell, value);
}

std::string to_toml(Recipe recipe, const RunFacts& facts) {
  std::string text;
  for (const Setting& setting : settings_of(recipe)) {
    const std::string line = fmt::format("{} = {}\n", setting.name, setting.text());
    require(toml::try_parse_str(line).is_ok(), "--{} is not UTF-8, so a recipe cannot record it",
            setting.name);
    text += line;
  }
  if (!facts.empty()) text += "\n[run]\n";
  for (const auto& [name, fact] : facts)
    text += fmt::format("{} = {}\n", name, toml::format(toml::value(fact)));
  return text;
}

}  // namespace lehr
