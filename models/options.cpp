#include <lehr/models/options.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

namespace lehr {
namespace {

template <class T>
std::optional<T> parse(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && !std::isnan(number)
             ? std::optional(number)
             : std::nullopt;
}

template <>
std::optional<bool> parse(std::string_view text) {
  if (text == "true" || text == "yes" || text == "1") return true;
  if (text == "false" || text == "no" || text == "0") return false;
  return std::nullopt;
}

template <>
std::optional<std::string> parse(std::string_view text) {
  return std::string(text);
}

template <class T>
constexpr const char* kExpected = "text in quotes";
template <>
constexpr const char* kExpected<bool> = "true or false";
template <>
constexpr const char* kExpected<std::int64_t> = "a whole number";
template <>
constexpr const char* kExpected<double> = "a number, such as 0.5 or 1e-3";

}  // namespace

template <class T>
T value_as(const std::string& label, const Value& value) {
  if (const T* same = std::get_if<T>(&value)) return *same;
  // A number serves as any other that is written alike, or as text such as a size.
  const bool readable = std::holds_alternative<std::string>(value) ||
                        (!std::holds_alternative<bool>(value) && !std::same_as<T, bool>);
  if (const std::optional<T> read = readable ? parse<T>(text_of(value)) : std::nullopt) return *read;
  throw UnreadableValue(fmt::format("{} must be {}, not '{}'", label, kExpected<T>, text_of(value)));
}

template bool value_as(const std::string&, const Value&);
template std::int64_t value_as(const std::string&, const Value&);
template double value_as(const std::string&, const Value&);
template std::string value_as(const std::string&, const Value&);

std::string text_of(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

Value Option::value_in(const Settings& given) const {
  const auto found = given.find(name);
  if (found == given.end()) return initial;
  return std::visit(
      [&]<class T>(const T&) -> Value { return value_as<T>(quoted_setting(name), found->second); }, initial);
}

bool declares(const Options& options, std::string_view name) {
  return std::ranges::count(options, name, &Option::name) > 0;
}

Settings values_of(const Options& options, const Settings& given) {
  Settings values;
  for (const Option& option : options) {
    if (option.is_setting()) values[option.name] = option.value_in(given);
  }
  return values;
}

}  // namespace lehr
