#pragma once

// Settings as front ends and files give them, and those that an energy, objective or sampler declares.

#include <lehr/ops/error.h>

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace lehr {

using Value = std::variant<bool, std::int64_t, double, std::string>;
using Settings = std::map<std::string, Value>;

// Text that is not a value of the type that its setting takes.
struct UnreadableValue : Error {
  using Error::Error;
};

// As one of Value's types. Text is read whole and in decimal, or refused under the name `label`.
template <class T>
T value_as(const std::string& label, const Value& value);

// The shortest text that reads back exactly.
std::string text_of(const Value& value);

// How a message names a setting: `name`, or `name=value`. Each front end respells that in its own way.
inline std::string quoted_setting(std::string_view name) { return fmt::format("`{}`", name); }

struct Option {
  // What an energy can be told besides its examples: "noise input" or "classes". These are not settings.
  Option(const char* condition) : name(condition) {}
  // The default's type is the option's.
  Option(std::string called, Value by_default, std::string summary)
      : name(std::move(called)), initial(std::move(by_default)), help(std::move(summary)) {}

  bool is_setting() const { return !help.empty(); }
  // Its value among those given, or else its default.
  Value value_in(const Settings& given) const;
  template <class T>
  T in(const Settings& given) const {
    return value_as<T>(quoted_setting(name), value_in(given));
  }

  std::string name;
  Value initial;
  std::string help;
  bool rules_out_noise_input = false;
};

using Options = std::vector<Option>;

bool declares(const Options& options, std::string_view name);

// Every declared setting, with the value that it has among those given.
Settings values_of(const Options& options, const Settings& given);

}  // namespace lehr
