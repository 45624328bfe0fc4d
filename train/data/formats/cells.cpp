#include <lehr/train/data/formats/cells.h>

#include <fmt/format.h>
#include <lehr/train/data/formats/dates.h>
#include <lehr/train/data/formats/numbers.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <set>

namespace lehr {

std::string canonical_word(std::string_view cell, char decimal_mark) {
  // csv_cell puts an apostrophe before what a spreadsheet would run.
  if (cell.starts_with('\'') && cell.find_first_of("=+-@") == 1) cell.remove_prefix(1);
  // Longer ones may differ in digits that f64 does not keep.
  constexpr size_t kMostDigits = 15;
  if (const auto number = parse_number(cell, decimal_mark); number && cell.size() <= kMostDigits)
    return fmt::to_string(*number);
  std::string word(cell);
  for (const char* truth : {"false", "true", "no", "yes"}) {
    if (strcasecmp(word.c_str(), truth) == 0) return truth;
  }
  return word;
}

Feature feature_of_words(std::vector<std::string> words, char decimal_mark) {
  std::ranges::sort(words, [&](const std::string& a, const std::string& b) {
    return strverscmp(canonical_word(a, decimal_mark).c_str(), canonical_word(b, decimal_mark).c_str()) < 0;
  });
  Feature feature{.kind = words.size() <= 2 ? ColumnKind::flag : ColumnKind::category, .words = words};
  std::set<float> distinct;
  for (const std::string& word : words) {
    const std::optional<double> number = parse_number(word, decimal_mark);
    if (!number || std::abs(*number) >= -kUnseen) break;
    feature.codes.push_back(*number);
    distinct.insert(static_cast<float>(*number));
  }
  if (distinct.size() < words.size()) {
    feature.codes.resize(words.size());
    std::iota(feature.codes.begin(), feature.codes.end(), 0);
  }
  return feature;
}

CellReader::CellReader(Feature feature, char decimal_mark)
    : feature_(std::move(feature)), decimal_mark_(decimal_mark) {
  // The words may come from a file with the other mark.
  for (const char mark : {decimal_mark, decimal_mark == '.' ? ',' : '.'}) {
    for (size_t i = 0; i < feature_.words.size(); ++i)
      codes_.emplace(canonical_word(feature_.words[i], mark), feature_.codes[i]);
  }
}

std::optional<double> CellReader::read(std::string_view cell) {
  const auto gap = [&] { return is_missing(cell) ? std::optional(std::nan("")) : std::nullopt; };
  if (!codes_.empty()) {
    const auto found = codes_.find(canonical_word(cell, decimal_mark_));
    return found != codes_.end() ? found->second : gap().value_or(kUnseen);
  }
  const bool is_date = feature_.kind == ColumnKind::date;
  const std::optional<double> value = is_date ? parse_date(cell) : parse_number(cell, decimal_mark_);
  if (!value) return gap();
  const size_t mark = cell.find(decimal_mark_);
  size_t decimals = mark == std::string_view::npos ? 0 : cell.size() - mark - 1;
  if (std::ranges::any_of(cell, [](char letter) { return letter == 'e' || letter == 'E'; }))
    decimals = kManyDecimals;
  ++(*value == std::floor(*value) ? of_whole_numbers_
                                  : of_fractions_)[std::min<size_t>(decimals, kManyDecimals)];
  return value;
}

std::string CellReader::objection(std::string_view cell) const {
  const std::string_view shown = cell.substr(0, 60);
  if (feature_.kind == ColumnKind::date)
    return fmt::format("{:?} is not a date of the form YYYY-MM-DD", shown);
  if (looks_like_number(cell))
    return fmt::format("{:?} does not have the table's decimal mark, '{}'", shown, decimal_mark_);
  return fmt::format("{:?} is not a number{}", shown,
                     looks_like_date(cell) ? ", nor a date of the form YYYY-MM-DD" : "");
}

// Many programs drop trailing zeros, so it is the count that is enough for nine cells in ten.
std::optional<int> CellReader::usual_decimals() const {
  const Counts& counts = of_fractions_ != Counts() ? of_fractions_ : of_whole_numbers_;
  Counts running{};
  std::partial_sum(counts.begin(), counts.end(), running.begin());
  if (running.back() == 0) return std::nullopt;
  const auto decimals = std::ranges::lower_bound(running, (9 * running.back() + 9) / 10) - running.begin();
  return decimals == kManyDecimals ? -1 : static_cast<int>(decimals);
}

std::string spelled(const Feature& feature, float value, char decimal_mark) {
  if (std::isnan(value)) return "";
  if (feature.kind == ColumnKind::date) return format_date(value);
  if (!feature.words.empty()) {
    const auto nearest =
        std::ranges::min_element(feature.codes, {}, [&](double code) { return std::abs(code - value); });
    return feature.words[nearest - feature.codes.begin()];
  }
  std::string text =
      feature.decimals < 0 ? fmt::to_string(value) : fmt::format("{:.{}f}", value, feature.decimals);
  if (text.starts_with('-') && text.find_first_not_of("-0.") == std::string::npos) text.erase(0, 1);
  std::ranges::replace(text, '.', decimal_mark);
  return text;
}

}  // namespace lehr
