#include <lehr/train/data/formats/numbers.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <regex>
#include <string>

namespace lehr {
namespace {

bool consume(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal_mark) {
  if (const auto value = decimal_mark == '.' ? parse_plain(text) : std::nullopt) return value;

  const bool negative = consume(text, "-") || consume(text, "−");
  if (!negative) consume(text, "+");
  std::string plain(take_digits(text));
  if (!plain.empty() && plain.size() <= 3 && plain[0] != '0') {
    const std::array<std::string_view, 6> separators = {
        decimal_mark == '.' ? "," : ".", " ", "'", "’", "\u00A0", "\u202F"};
    while (std::ranges::any_of(separators, [&](std::string_view mark) { return consume(text, mark); })) {
      const std::string_view group = take_digits(text);
      if (group.size() != 3) return std::nullopt;
      plain += group;
    }
  }
  if (consume(text, {&decimal_mark, 1})) plain.append(".").append(take_digits(text));
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  const std::optional<double> value = parse_plain(plain.append(text));
  return value && negative ? -*value : value;
}

bool looks_like_number(std::string_view text) { return parse_number(text, '.') || parse_number(text, ','); }

bool looks_like_amount(std::string_view text) {
  constexpr std::array<std::string_view, 12> kMarks = {"$", "€", "£", "¥", "%", "(",
                                                       ")", "<", ">", "'", " ", "\u00A0"};
  consume(text, "-");
  const auto trim = [&](std::string_view mark) {
    const bool ends = text.ends_with(mark);
    if (ends) text.remove_suffix(mark.size());
    return ends || consume(text, mark);
  };
  while (std::ranges::any_of(kMarks, trim)) continue;
  return looks_like_number(text);
}

bool looks_like_quantity(std::string_view text) {
  constexpr size_t kLongestUnit = 7;
  const size_t end = text.find_last_of("0123456789") + 1;
  return text.size() - end <= kLongestUnit && looks_like_number(text.substr(0, end));
}

bool looks_like_date(std::string_view text) {
  constexpr size_t kLongest = 18;
  static const std::regex kDate(
      R"(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d{1,2}, \d{4})");
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  return text.size() <= kLongest && std::ranges::count_if(text, is_digit) >= 3 &&
         text.find_first_of("-/. ") != text.npos && std::regex_match(text.begin(), text.end(), kDate);
}

bool is_missing(std::string_view text) {
  constexpr std::array<std::string_view, 13> kSpellings = {
      "", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "null", "NULL", "None", "?", "-"};
  return std::ranges::count(kSpellings, text) > 0;
}

}  // namespace lehr
