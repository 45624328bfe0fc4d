#include <lehr/train/data/formats/table.h>

#include <fmt/ranges.h>
#include <lehr/models/files/file_io.h>
#include <lehr/train/data/formats/csv.h>
#include <lehr/train/data/formats/numbers.h>
#include <strings.h>

#include <cmath>
#include <limits>
#include <map>
#include <ranges>

namespace lehr {
namespace {

using Records = std::span<const Record>;

std::string_view cell_of(const Record& record, size_t column) {
  return column < record.cells.size() ? std::string_view(record.cells[column]) : "";
}

bool is_word(std::string_view cell) { return !is_missing(cell) && !looks_like_number(cell); }
bool has_numbers(const Record& record) { return std::ranges::any_of(record.cells, looks_like_number); }

std::vector<std::string> names_in(const std::string& list) {
  std::vector<std::string> names;
  Record record;
  for (RecordReader reader(list, ','); !reader.at_end();) {
    reader.read_record(record);
    names.insert(names.end(), record.cells.begin(), record.cells.end());
  }
  return names;
}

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
  const auto header = std::ranges::find_if(
      records.subspan(1), [&](const Record& record) { return record.cells.size() >= width; });
  return (width == 1 || cells.size() != width) && header != records.end() && !has_numbers(*header);
}

// What pandas writes for columns that have no names: 0, 1, 2, …, perhaps after an index.
bool counts_columns(const Record& record) {
  const size_t first = record.cells[0].empty() ? 1 : 0;
  for (size_t column = first; column < record.cells.size(); ++column) {
    if (record.cells[column] != std::to_string(column - first)) return false;
  }
  return true;
}

bool is_header(const Record& first, Records rest, const DataOptions& options) {
  if (options.header != "auto") return options.header == "yes";
  if (!has_numbers(first)) return has_only_words(first);
  int words = 0;
  int numbers = 0;
  for (size_t column = 0; column < first.cells.size(); ++column) {
    const auto numeric = [&](const Record& record) { return looks_like_number(cell_of(record, column)); };
    if (std::ranges::none_of(rest, numeric)) continue;
    words += is_word(first.cells[column]) ? 1 : 0;
    numbers += numeric(first) ? 1 : 0;
  }
  if (numbers == 0 && words > 0) return true;
  const auto has_fraction = [](const Record& record) {
    return std::ranges::any_of(record.cells,
                               [](std::string_view cell) { return cell.find_first_of(".,") != cell.npos; });
  };
  require(words == 0 && !(counts_columns(first) && std::ranges::any_of(rest, has_fraction)),
          "row {} could be a header or data: say which with `header=yes` or `header=no`", first.line);
  return false;
}

class TableParser {
 public:
  TableParser(std::string_view text, const DataOptions& options)
      : text_(text), options_(options), delimiter_(find_delimiter(text)) {
    // With a decimal comma, bare commas are inside the numbers of a single column.
    if (options.decimal == "comma" && delimiter_ == ',' && !has_quoted_cells(text, ',')) delimiter_ = ';';
  }

  Table parse() {
    const std::vector<Record> sample = first_records(text_, delimiter_);
    require(!sample.empty(), "there are no rows of numbers");
    name_columns(sample);
    choose_features();
    decimal_mark_ = find_decimal_mark();
    int64_t rows = 0;
    int64_t last_line = 0;
    for_each_row([&](const Record& record) {
      read_row(record);
      ++rows;
      last_line = record.line;
      return true;
    });
    require(rows > 0, "there are no rows of numbers");
    require(!ends_with_totals(), "row {} holds totals, not an example: remove it", last_line);
    table_.shape = {rows, features_};
    return std::move(table_);
  }

 private:
  // NumPy writes a header as a comment. Of those above the first row that have a cell for each column, it is
  // the last without numbers, or else the last.
  std::optional<Record> commented_header(Records records, size_t width) const {
    if (has_only_words(records[0])) return std::nullopt;
    const size_t widest = std::ranges::max(records | std::views::transform(&Record::width));
    std::optional<Record> best;
    for (const Comment& comment : records[0].comments) {
      std::optional<Record> record = record_in(comment, delimiter_);
      if (!record || record->cells.size() < width || record->cells.size() > widest) continue;
      if (!best || has_only_words(*record) || !has_only_words(*best)) best = std::move(record);
    }
    return best && is_header(*best, records, options_) ? best : std::nullopt;
  }

  void name_columns(Records records) {
    const size_t width = usual_width({records.begin(), records.end()});
    const Record* title = nullptr;
    for (; starts_with_title(records, width); records = records.subspan(1)) title = records.data();
    const std::optional<Record> commented = commented_header(records, width);
    const Record& first = commented ? *commented : records[0];
    table_.has_header = commented || is_header(first, records.subspan(1), options_);
    first_line_ = first.line + (table_.has_header ? 1 : 0);

    const auto whole = [](std::string_view cell) { return cell.find('.') == cell.npos; };
    if (title != nullptr && !table_.has_header && delimiter_ == ',' && width == 2 &&
        options_.header == "auto") {
      require(
          !std::ranges::all_of(records | std::views::transform(&Record::cells) | std::views::join, whole),
          "row {} could hold one number with a decimal comma, or two: give `decimal=comma` or `header=no`",
          first.line);
    }
    for (size_t column = 0; column < (table_.has_header ? first.cells.size() : width); ++column) {
      const std::string name(table_.has_header ? first.cells[column] : "");
      const auto blank = [&](const Record& record) { return cell_of(record, column).empty(); };
      // pandas and R write their row index as a first column without a name.
      unwanted_.push_back(name.empty() &&
                          ((table_.has_header && column == 0) || std::ranges::all_of(records, blank)));
      table_.columns.push_back({name.empty() ? std::to_string(column + 1) : name, name});
      positions_.emplace(table_.columns.back().name, column);
    }
  }

  // By name, by name in any case, or by position.
  size_t find_column(const std::string& name, std::string_view wanted_by, bool by_position) const {
    const std::vector<Column>& columns = table_.columns;
    require(positions_.count(name) <= 1, "two columns are named {:?}: rename one", name);
    if (const auto exact = positions_.find(name); exact != positions_.end()) return exact->second;
    for (size_t column = 0; column < columns.size(); ++column) {
      if (strcasecmp(columns[column].name.c_str(), name.c_str()) == 0) return column;
      // A header that starts with "# of rooms" has lost its mark.
      if (column == 0 && name == "# " + columns[0].name) return column;
      if (by_position && name == std::to_string(column + 1)) return column;
    }
    constexpr int kMostListed = 20;
    fail("there is no column {:?}, which {}: the columns are {}{}", name, wanted_by,
         fmt::join(columns | std::views::take(kMostListed) | std::views::transform(&Column::name), ", "),
         columns.size() > kMostListed ? ", …" : "");
  }

  void choose_features() {
    const std::vector<std::string> ignored = names_in(options_.ignore);
    require(options_.ignore.empty() || !ignored.empty(),
            "`ignore` must be names with commas between them, not {:?}", options_.ignore);
    for (const std::string& name : ignored) unwanted_[find_column(name, "`ignore` names", true)] = true;
    if (!options_.labels.empty()) {
      table_.label_column = find_column(options_.labels, "`labels` names", true);
      unwanted_[*table_.label_column] = true;
    }
    if (table_.has_header && !options_.columns.empty()) {
      for (const std::string& name : options_.columns) {
        const size_t position = find_column(name, "the model was trained on", false);
        require(!unwanted_[position], "the model needs column {:?}, so it cannot be left out", name);
        require(!table_.columns[position].feature, "column {:?} matches two of the model's columns", name);
        table_.columns[position].feature = features_++;
      }
      return;
    }
    for (size_t column = 0; column < unwanted_.size(); ++column) {
      const std::string& name = table_.columns[column].name;
      if (!unwanted_[column]) table_.columns[find_column(name, "", false)].feature = features_++;
    }
    require(features_ > 0, "every column is left out");
  }

  bool ends_with_totals() const {
    return std::ranges::any_of(table_.columns, [](const Column& column) {
      if (column.feature) return false;
      const std::string& last = column.text.back();
      const auto says = [&](const char* word) { return strcasecmp(last.c_str(), word) == 0; };
      return (says("total") || says("totals") || says("grand total") || says("sum")) &&
             std::ranges::count(column.text, last) == 1;
    });
  }

  // Until `visit` returns false.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    RecordReader reader(text_, delimiter_);
    for (Record record; reader.next(record);) {
      if (record.line >= first_line_ && !visit(record)) return;
    }
  }

  // The first number that can be read in only one way decides for the whole table.
  char find_decimal_mark() const {
    if (options_.decimal != "auto") return options_.decimal == "comma" ? ',' : '.';
    char mark = 0;
    std::string doubt;
    for_each_row([&](const Record& record) {
      for (size_t column = 0; column < table_.columns.size() && mark == 0; ++column) {
        const std::string_view cell = cell_of(record, column);
        if (!table_.columns[column].feature || cell.find_first_of(".,") == cell.npos) continue;
        const bool with_point = parse_number(cell, '.').has_value();
        const bool with_comma = parse_number(cell, ',').has_value();
        if (with_point != with_comma) mark = with_point ? '.' : ',';
        if (with_point && with_comma && doubt.empty() && (delimiter_ == ';' || cell.find(',') != cell.npos))
          doubt = fmt::format("{}: {:?}", place(record, column), cell);
      }
      return mark == 0;
    });
    require(mark != 0 || doubt.empty(),
            "{} could be a fraction or thousands: give `decimal=point` or `decimal=comma`", doubt);
    return mark != 0 ? mark : '.';
  }

  std::string place(const Record& record, size_t column) const {
    const std::string& name = table_.columns[column].name;
    return table_.has_header ? fmt::format("row {}, column {:?}", record.line, name)
                             : fmt::format("row {}, column {}", record.line, name);
  }

  double read_number(const Record& record, size_t column) const {
    const std::string_view cell = cell_of(record, column);
    const std::optional<double> value = parse_number(cell, decimal_mark_);
    if (value && std::abs(*value) <= std::numeric_limits<float>::max()) return *value;
    if (options_.allows_missing && is_missing(cell)) return std::numeric_limits<double>::quiet_NaN();
    const std::string where = place(record, column);
    const std::string_view shown = cell.substr(0, 60);
    require(!value, "{}: {} is too large for f32", where, shown);
    require(!is_missing(cell),
            "{}: the value is missing. Fill it in, remove the row, or leave the column out with `ignore`",
            where);
    require(!looks_like_number(cell), "{}: {:?} does not have the table's decimal mark, '{}'", where, shown,
            decimal_mark_);
    fail("{}: {:?} is not a number. Correct it, or leave the column out with `ignore`", where, shown);
  }

  void read_row(const Record& record) {
    std::vector<Column>& columns = table_.columns;
    require(record.cells.size() <= columns.size(), "row {} has {} cells, but the table has {} columns",
            record.line, record.cells.size(), columns.size());
    held_bytes_ += features_ * sizeof(double) + (columns.size() - features_) * sizeof(std::string);
    check_fits_in_memory(text_.size() + held_bytes_, "the table");
    const size_t start = table_.values.size();
    table_.values.resize(start + features_);
    for (size_t column = 0; column < columns.size(); ++column) {
      if (columns[column].feature) {
        table_.values[start + *columns[column].feature] = read_number(record, column);
      } else {
        columns[column].text.emplace_back(cell_of(record, column));
      }
    }
  }

  std::string_view text_;
  const DataOptions& options_;
  char delimiter_;
  char decimal_mark_ = '.';
  int64_t first_line_ = 1;
  int64_t features_ = 0;
  size_t held_bytes_ = 0;
  std::vector<bool> unwanted_;
  std::multimap<std::string, size_t> positions_;  // of the columns, by name
  Table table_;
};

}  // namespace

Table parse_table(std::string_view text, const DataOptions& options) {
  require(options.header == "auto" || options.header == "yes" || options.header == "no",
          "`header` must be auto, yes or no, not '{}'", options.header);
  require(options.decimal == "auto" || options.decimal == "point" || options.decimal == "comma",
          "`decimal` must be auto, point or comma, not '{}'", options.decimal);
  return TableParser(text, options).parse();
}

}  // namespace lehr
