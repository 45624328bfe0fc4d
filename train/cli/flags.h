#pragma once

// Flags whose text the library reads, so that it is obeyed as typed or refused by name.

#include <lehr/models/options.h>

#include <CLI/CLI.hpp>
#include <optional>
#include <ranges>

namespace lehr {

template <class T>
void read_flag(const std::string& flag, const std::string& text, T& field) {
  // An unset shell variable must not quietly stand for the default.
  if (text.empty()) throw UnreadableValue(flag + " is empty");
  field = value_as<T>(flag, text);
}

template <class T>
void read_flag(const std::string& flag, const std::string& text, std::optional<T>& field) {
  read_flag(flag, text, field.emplace());
}

// With commas between, or from the flag's repeats.
template <class T>
void read_flag(const std::string& flag, const std::string& text, std::vector<T>& field) {
  if (text.empty()) throw UnreadableValue(flag + " is empty");
  for (const auto part : std::views::split(text, ','))
    read_flag(flag, std::string(part.begin(), part.end()), field.emplace_back());
}

template <class T>
CLI::Option* add_flag(CLI::App& command, const std::string& flag, T& field, const std::string& help) {
  const auto read = [flag, &field](const CLI::results_t& texts) {
    for (const std::string& text : texts) read_flag(flag, text, field);
    return true;
  };
  CLI::Option* option = command.add_option(flag, read, help)->type_name("VALUE");
  if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) option->default_str(text_of(field));
  if constexpr (requires { field.emplace_back(); }) option->take_all();
  return option;
}

// Those that are given go into `settings`, as text.
inline void add_flags(CLI::App& command, const Options& options, Settings& settings,
                      const std::string& group = "OPTIONS") {
  for (const Option& option : options) {
    const std::string flag = "--" + option.name;
    const auto keep = [flag, name = option.name, &settings](const CLI::results_t& texts) {
      // These two may undo a recipe's.
      if (texts[0].empty() && name != "size" && name != "patch") throw UnreadableValue(flag + " is empty");
      settings[name] = texts[0];
      return true;
    };
    CLI::Option* added = command.add_option(flag, keep, option.help)->group(group);
    if (std::holds_alternative<bool>(option.initial)) {
      added->expected(0);
    } else {
      added->type_name("VALUE");
    }
  }
}

}  // namespace lehr
