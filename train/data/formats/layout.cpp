#include <lehr/train/data/formats/layout.h>

#include <lehr/train/data/formats/dates.h>
#include <lehr/train/data/formats/numbers.h>

#include <ranges>

namespace lehr {
namespace {

using Records = std::span<const Record>;

bool is_word(std::string_view cell) { return !is_missing(cell) && !looks_like_number(cell); }
bool has_numbers(const Record& record) { return std::ranges::any_of(record.cells, looks_like_number); }

bool has_only_words(const Record& record) {
  return !has_numbers(record) && std::ranges::any_of(record.cells, is_word);
}

bool has_quoted_cells(std::string_view text, char delimiter) {
  RecordReader reader(text, delimiter);
  Record record;
  while (reader.next(record) && !record.has_quotes) continue;
  return record.has_quotes;
}

// A title is short, or has a header under it that it does not resemble.
bool starts_with_title(Records records, size_t width) {
  if (records.size() < 2 || !is_word(records[0].cells[0])) return false;
  const std::vector<std::string>& cells = records[0].cells;
  if (width > 1 && cells.size() == 1) return true;
  if (width == 1 && std::ranges::none_of(records, has_numbers)) return false;
  const auto header = std::ranges::find_if(
      records.subspan(1), [&](const Record& record) { return record.cells.size() >= width; });
  if (header == records.end() || has_numbers(*header)) return false;
  // A header is longer than rows that end in gaps.
  const bool above_gaps = cells.size() > header->cells.size() && cells.size() == header->width;
  return (width == 1 || cells.size() != width) && !above_gaps;
}

// What pandas writes for columns that have no names: 0, 1, 2, …, perhaps after an index.
bool counts_columns(const Record& record) {
  const size_t first = record.cells[0].empty() ? 1 : 0;
  for (size_t column = first; column < record.cells.size(); ++column) {
    if (record.cells[column] != std::to_string(column - first)) return false;
  }
  return true;
}

// In a table without numbers, a row of data is words too.
bool resembles_rest(const Record& first, Records rest) {
  if (std::ranges::any_of(rest, has_numbers)) return false;
  for (size_t column = 0; column < first.cells.size(); ++column) {
    const std::string& cell = first.cells[column];
    const auto repeats = [&](const Record& record) { return is_word(cell) && record.cell(column) == cell; };
    if (parse_date(cell) || std::ranges::any_of(rest, repeats)) return true;
  }
  return false;
}

bool is_header(const Record& first, Records rest, const DataOptions& options) {
  if (options.header != "auto") return options.header == "yes";
  constexpr std::string_view kDoubt =
      "row {} could be a header or data: say which with `header=yes` or `header=no`";
  if (!has_numbers(first)) {
    require(!resembles_rest(first, rest), kDoubt, first.line);
    return has_only_words(first);
  }
  int words = 0;
  int numbers = 0;
  for (size_t column = 0; column < first.cells.size(); ++column) {
    const auto numeric = [&](const Record& record) { return looks_like_number(record.cell(column)); };
    if (std::ranges::none_of(rest, numeric)) continue;
    words += is_word(first.cells[column]) ? 1 : 0;
    numbers += numeric(first) ? 1 : 0;
  }
  if (numbers == 0 && words > 0) return true;
  const auto has_fraction = [](const Record& record) {
    return std::ranges::any_of(record.cells,
                               [](std::string_view cell) { return cell.find_first_of(".,") != cell.npos; });
  };
  require(words == 0 && !(counts_columns(first) && std::ranges::any_of(rest, has_fraction)), kDoubt,
          first.line);
  return false;
}

// NumPy writes a header as a comment. Of those above the first row that have a cell for each column, it is
// the last without numbers, or else the last.
std::optional<Record> commented_header(Records records, size_t width, char delimiter,
                                       const DataOptions& options) {
  if (has_only_words(records[0])) return std::nullopt;
  const size_t widest = std::ranges::max(records | std::views::transform(&Record::width));
  std::optional<Record> best;
  for (const Comment& comment : records[0].comments) {
    std::optional<Record> record = record_in(comment, delimiter);
    if (!record || record->cells.size() < width || record->cells.size() > widest) continue;
    if (!best || has_only_words(*record) || !has_only_words(*best)) best = std::move(record);
  }
  return best && is_header(*best, records, options) ? best : std::nullopt;
}

}  // namespace

TableLayout::TableLayout(std::string_view whole, const DataOptions& options)
    : text(whole), delimiter(find_delimiter(whole)) {
  // With a decimal comma, bare commas are inside the numbers of a single column.
  if (options.decimal == "comma" && delimiter == ',' && !has_quoted_cells(text, ',')) delimiter = ';';
  const std::vector<Record> sample = first_records(text, delimiter);
  require(!sample.empty(), "there are no rows of numbers");
  Records records = sample;
  const size_t width = usual_width(sample);
  const Record* title = nullptr;
  for (; starts_with_title(records, width); records = records.subspan(1)) title = records.data();
  const std::optional<Record> commented = commented_header(records, width, delimiter, options);
  const Record& first = commented ? *commented : records[0];
  has_header = commented || is_header(first, records.subspan(1), options);
  if (has_header || title != nullptr) first_line = first.line + (has_header ? 1 : 0);

  const auto is_whole = [](std::string_view cell) { return cell.find('.') == cell.npos; };
  if (title != nullptr && !has_header && delimiter == ',' && width == 2 && options.header == "auto") {
    require(
        !std::ranges::all_of(records | std::views::transform(&Record::cells) | std::views::join, is_whole),
        "row {} could hold one number with a decimal comma, or two: give `decimal=comma` or `header=no`",
        first.line);
  }
  // The last columns may be mostly gaps.
  const size_t narrowest = std::ranges::min(records | std::views::transform(&Record::width));
  headings = has_header ? first.cells : std::vector<std::string>(std::max(width, narrowest));
  first_rows.assign(records.begin() + (has_header && !commented ? 1 : 0), records.end());
}

}  // namespace lehr
