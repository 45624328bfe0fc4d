#include <lehr/train/data/formats/survey.h>

#include <lehr/train/data/formats/cells.h>
#include <lehr/train/data/formats/dates.h>
#include <lehr/train/data/formats/numbers.h>
#include <strings.h>

#include <cctype>
#include <cmath>
#include <ranges>

namespace lehr {
namespace {

using Sort = Content::Sort;

constexpr size_t kMostCategories = 100;
// So many rows show a pattern.
constexpr int64_t kEnoughRows = 20;

// Such as id, user_id or userId, but not paid.
bool is_named_id(const std::string& name) {
  const size_t size = name.size();
  if (size < 2 || strcasecmp(&name[size - 2], "id") != 0) return false;
  const auto before = static_cast<unsigned char>(size > 2 ? name[size - 3] : ' ');
  return std::isalpha(before) == 0 || (std::islower(before) != 0 && name[size - 2] == 'I');
}

bool has_fractions(const TableLayout& layout, size_t column) {
  return std::ranges::any_of(layout.first_rows, [&](const Record& row) {
    const std::string_view cell = row.cell(column);
    const double value = parse_number(cell, '.').value_or(parse_number(cell, ',').value_or(0));
    return value != std::floor(value);
  });
}

bool counts_rows(const TableLayout& layout, size_t column) {
  const std::vector<Record>& rows = layout.first_rows;
  if (std::ssize(rows) < kEnoughRows || (column > 0 && layout.headings[column] != "index")) return false;
  const auto number = [&](size_t row) { return parse_number(rows[row].cell(column), '.').value_or(NAN); };
  return std::ranges::all_of(std::views::iota(size_t{1}, rows.size()),
                             [&](size_t row) { return number(row) == number(row - 1) + 1; });
}

class Tally {
 public:
  Tally(const Question& question, bool named_id) : asked_(question.as_words), named_id_(named_id) {}

  void add(std::string_view cell) {
    if (is_missing(cell)) return;
    ++cells_;
    if (parse_date(cell)) {
      ++dates_;
    } else if (looks_like_number(cell) || looks_like_amount(cell) || looks_like_date(cell)) {
      ++numbers_;
    } else if (looks_like_quantity(cell)) {
      ++quantities_;
    }
    if (asked_ || words_.size() <= kMostCategories) words_.try_emplace(canonical_word(cell, '.'), cell);
  }

  bool is_plainly_numbers() const {
    return !asked_ && !named_id_ && numbers_ == cells_ && cells_ >= kEnoughRows;
  }

  Content content() const {
    if (cells_ == 0) return {Sort::empty};
    if (!asked_ && !named_id_ && 2 * (numbers_ + dates_) >= cells_)
      return {dates_ >= numbers_ ? Sort::dates : Sort::numbers};
    if (asked_ || (words_.size() <= kMostCategories && 2 * std::ssize(words_) <= cells_)) {
      const auto spellings = words_ | std::views::values;
      return {Sort::words, {spellings.begin(), spellings.end()}};
    }
    if (named_id_) return {Sort::id};
    return {2 * (numbers_ + quantities_) >= cells_ ? Sort::numbers : Sort::text};
  }

 private:
  bool asked_;
  bool named_id_;
  int64_t cells_ = 0;
  int64_t numbers_ = 0;  // also those that cannot be read as they are written
  int64_t dates_ = 0;
  int64_t quantities_ = 0;
  std::unordered_map<std::string, std::string> words_;  // the first spelling of each
};

}  // namespace

std::vector<Content> survey(const TableLayout& layout, const std::vector<Question>& questions,
                            bool numeric_ids) {
  std::vector<Content> contents(questions.size());
  // The first rows settle most columns, and often spare a pass over the file.
  std::vector<std::pair<size_t, Tally>> open;
  for (size_t i = 0; i < questions.size(); ++i) {
    const size_t column = questions[i].column;
    const bool may_be_id = numeric_ids && layout.has_header && questions.size() > 1 && !questions[i].as_words;
    const Tally fresh(questions[i],
                      may_be_id && is_named_id(layout.headings[column]) && !has_fractions(layout, column));
    Tally first = fresh;
    for (const Record& row : layout.first_rows) first.add(row.cell(column));
    if (may_be_id && counts_rows(layout, column)) {
      contents[i].sort = Sort::id;
    } else if (!first.is_plainly_numbers()) {
      open.emplace_back(i, fresh);
    }
  }
  layout.for_each_row([&](const Record& row) {
    for (auto& [i, tally] : open) tally.add(row.cell(questions[i].column));
    return !open.empty();
  });
  for (const auto& [i, tally] : open) contents[i] = tally.content();
  return contents;
}

}  // namespace lehr
