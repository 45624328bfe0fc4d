#include <lehr/train/data/formats/table.h>

#include <fmt/ranges.h>
#include <lehr/models/files/file_io.h>
#include <lehr/train/data/formats/cells.h>
#include <lehr/train/data/formats/numbers.h>
#include <lehr/train/data/formats/survey.h>
#include <lehr/train/data/kinds.h>
#include <strings.h>

#include <cmath>
#include <limits>
#include <map>
#include <ranges>

namespace lehr {
namespace {

using Sort = Content::Sort;

bool says_total(const std::string& cell) {
  return std::ranges::any_of(std::array{"total", "totals", "grand total", "sum"},
                             [&](const char* word) { return strcasecmp(cell.c_str(), word) == 0; });
}

class TableParser {
 public:
  TableParser(std::string_view text, const DataOptions& options)
      : options_(options), kinds_(options.kinds), layout_(text, options) {
    layout_.with_empty_rows = !is_legacy();
  }

  Table parse() {
    name_columns();
    leave_out_named();
    if (table_.has_header && !options_.columns.empty()) {
      match_by_name();
    } else if (options_.units || is_legacy()) {
      match_by_position();
    } else {
      infer_features();
    }
    require(!layout_.first_rows.empty() || options_.units, "there are no rows of numbers");
    require(!table_.features.empty(), "there is no column to model: each is left out, empty, an id or text");
    table_.source.delimiter = layout_.delimiter;
    table_.source.decimal_mark = find_decimal_mark();
    read_rows();
    return std::move(table_);
  }

 private:
  bool is_legacy() const { return kinds_.inference == Inference::legacy; }

  void name_columns() {
    table_.has_header = layout_.has_header;
    for (size_t column = 0; const std::string& name : layout_.headings) {
      table_.columns.push_back({name.empty() ? std::to_string(column + 1) : name, name});
      positions_.emplace(table_.columns.back().name, column);
      // pandas and R write their row index as a first column without a name, which pandas then names.
      const bool is_index = name.empty() ? table_.has_header && column == 0
                                         : name.starts_with("Unnamed: 0") && !is_legacy() &&
                                               std::ranges::count(options_.columns, name) == 0;
      unwanted_.push_back(is_index);
      if (is_index) table_.columns.back().carried_as = "id";
      ++column;
    }
  }

  size_t find(const std::string& name, std::string_view wanted_by, bool by_position) const {
    require(positions_.count(name) <= 1, "two columns are named {:?}: rename one", name);
    const auto exact = positions_.find(name);
    return exact != positions_.end() ? exact->second
                                     : find_column(table_.columns, name, wanted_by, by_position);
  }

  void leave_out_named() {
    for (const auto& [name, kind] : kinds_.named) {
      const size_t column = find(name, "`kinds` names", true);
      unwanted_[column] = !kind;
      table_.columns[column].carried_as = kind ? "" : "text";
      if (kind) asked_[column] = *kind;
    }
    const std::vector<std::string> ignored = names_in(options_.ignore);
    require(options_.ignore.empty() || !ignored.empty(),
            "`ignore` must be names with commas between them, not {:?}", options_.ignore);
    for (const std::string& name : ignored) unwanted_[find(name, "`ignore` names", true)] = true;
    if (!options_.labels.empty()) {
      table_.label_column = find(options_.labels, "`labels` names", true);
      unwanted_[*table_.label_column] = true;
    }
  }

  std::vector<size_t> wanted() const {
    std::vector<size_t> columns;
    for (size_t column = 0; column < unwanted_.size(); ++column) {
      if (!unwanted_[column]) columns.push_back(column);
    }
    return columns;
  }

  void add_feature(size_t position, Feature feature) {
    Column& column = table_.columns[find(table_.columns[position].name, "", false)];
    column.feature = std::ssize(table_.features);
    feature.name = table_.has_header ? column.name : "";
    table_.features.push_back(std::move(feature));
  }

  // The model's next one, or a number.
  Feature next_feature() const {
    const size_t next = table_.features.size();
    return options_.units && next < options_.units->features.size() ? options_.units->features[next]
                                                                    : Feature();
  }

  void match_by_name() {
    for (const std::string& name : options_.columns) {
      const size_t position = find(name, "the model was trained on", false);
      require(!unwanted_[position], "the model needs column {:?}, so it cannot be left out", name);
      require(!table_.columns[position].feature, "column {:?} matches two of the model's columns", name);
      add_feature(position, next_feature());
    }
  }

  void match_by_position() {
    std::vector<size_t> columns = wanted();
    const Units units = options_.units.value_or(Units());
    const auto was_carried = [&](size_t column) { return std::ranges::count(units.carried, column) > 0; };
    const auto is_padding = [&](size_t column) {
      const auto blank = [&](const Record& row) { return row.cell(column).empty(); };
      return layout_.headings[column].empty() && std::ranges::all_of(layout_.first_rows, blank);
    };
    if (std::ssize(columns) - std::ranges::count_if(columns, was_carried) == std::ssize(units.features)) {
      std::erase_if(columns, was_carried);
    } else if (columns.size() != units.features.size()) {
      std::erase_if(columns, is_padding);
    }
    for (const size_t column : columns) add_feature(column, next_feature());
  }

  void infer_features() {
    std::vector<Question> questions;
    for (const size_t column : wanted()) {
      const auto asked = asked_.find(column);
      if (asked == asked_.end()) {
        questions.push_back({column});
      } else if (asked->second == ColumnKind::flag || asked->second == ColumnKind::category) {
        questions.push_back({column, true});
      }
    }
    std::map<size_t, Content> contents;
    for (size_t i = 0; Content& content : survey(layout_, questions, kinds_.inference != Inference::real))
      contents[questions[i++].column] = std::move(content);
    for (const size_t column : wanted()) {
      if (!contents.contains(column) && asked_[column] == ColumnKind::date)
        contents[column].sort = Sort::dates;
      switch (Content& content = contents[column]; content.sort) {
        case Sort::numbers: add_feature(column, {}); break;
        case Sort::dates: add_feature(column, {.kind = ColumnKind::date}); break;
        case Sort::words: add_feature(column, feature_of_words(std::move(content.words), '.')); break;
        case Sort::id: table_.columns[column].carried_as = "id"; break;
        case Sort::text: table_.columns[column].carried_as = "text"; break;
        case Sort::empty: table_.columns[column].carried_as = "empty"; break;
      }
    }
  }

  bool holds_numbers(size_t column) const {
    const std::optional<int64_t> feature = table_.columns[column].feature;
    return feature && table_.features[*feature].words.empty();
  }

  // The first number that can be read in only one way decides for the whole table.
  char find_decimal_mark() const {
    if (options_.decimal != "auto") return options_.decimal == "comma" ? ',' : '.';
    char mark = 0;
    std::string doubt;
    layout_.for_each_row([&](const Record& record) {
      for (size_t column = 0; column < table_.columns.size() && mark == 0; ++column) {
        const std::string_view cell = record.cell(column);
        if (!holds_numbers(column) || cell.find_first_of(".,") == cell.npos) continue;
        const bool with_point = parse_number(cell, '.').has_value();
        const bool with_comma = parse_number(cell, ',').has_value();
        if (with_point != with_comma) mark = with_point ? '.' : ',';
        if (with_point && with_comma && doubt.empty() &&
            (layout_.delimiter == ';' || cell.find(',') != cell.npos))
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

  double read_cell(const Record& record, size_t column, CellReader& reader) const {
    const std::string_view cell = record.cell(column);
    const std::optional<double> value = reader.read(cell);
    if (!value) {
      fail("{}: {}. Correct it{}", place(record, column), reader.objection(cell),
           options_.units ? ""
                          : fmt::format(", leave the column out with `ignore`, or give `kinds={}:category`",
                                        table_.columns[column].name));
    }
    // To a trained model it is just far away.
    if (!options_.units && std::abs(*value) > std::numeric_limits<float>::max())
      fail("{}: {} is too large for f32", place(record, column), cell.substr(0, 60));
    return *value;
  }

  void read_row(const Record& record, std::vector<CellReader>& readers) {
    std::vector<Column>& columns = table_.columns;
    const size_t features = readers.size();
    const auto refuse_width = [&](size_t cells) {
      fail("row {} has {} cells, but the table has {} columns", record.line, cells, columns.size());
    };
    if (record.cells.size() > columns.size()) refuse_width(record.cells.size());
    held_bytes_ += (features + 1) * sizeof(double) + (columns.size() - features) * sizeof(std::string);
    check_fits_in_memory(layout_.text.size() + held_bytes_, "the table");
    table_.source.row_starts.push_back(record.start - layout_.text.data());
    const size_t start = table_.values.size();
    table_.values.resize(start + features);
    for (size_t column = 0; column < columns.size(); ++column) {
      const std::optional<int64_t> feature = columns[column].feature;
      if (!feature) {
        columns[column].text.emplace_back(record.cell(column));
        continue;
      }
      // A gap still has its delimiter.
      if (column >= record.width && !record.cells.empty()) refuse_width(record.width);
      table_.values[start + *feature] = read_cell(record, column, readers[*feature]);
    }
  }

  void read_rows() {
    std::vector<CellReader> readers;
    readers.reserve(table_.features.size());
    for (const Feature& feature : table_.features) readers.emplace_back(feature, table_.source.decimal_mark);
    std::map<size_t, int64_t> totals;  // how many cells of a column say so
    int64_t line_of_totals = 0;
    layout_.for_each_row([&](const Record& record) {
      read_row(record, readers);
      if (!record.cells.empty()) line_of_totals = 0;
      for (size_t column = 0; column < record.cells.size(); ++column) {
        if (!holds_numbers(column) && says_total(record.cells[column]) && ++totals[column] == 1)
          line_of_totals = record.line;
      }
      return true;
    });
    require(!table_.values.empty(), "there are no rows of numbers");
    require(line_of_totals == 0, "row {} holds totals, not an example: remove it", line_of_totals);
    table_.shape = {std::ssize(table_.source.row_starts), std::ssize(readers)};

    for (size_t i = 0; Feature& feature : table_.features) {
      const std::optional<int> own = readers[i++].usual_decimals();
      // Results have the precision of the model's data, but whole numbers lose none in this file's spelling.
      if (own && (!options_.units || (feature.step >= 1 && *own >= 0))) feature.decimals = *own;
    }
  }

  const DataOptions& options_;
  Kinds kinds_;
  TableLayout layout_;
  size_t held_bytes_ = 0;
  std::vector<bool> unwanted_;
  std::map<size_t, ColumnKind> asked_;
  std::multimap<std::string, size_t> positions_;  // of the columns, by name
  Table table_;
};

}  // namespace

size_t find_column(const std::vector<Column>& columns, const std::string& name, std::string_view wanted_by,
                   bool by_position) {
  if (const auto exact = std::ranges::find(columns, name, &Column::name); exact != columns.end())
    return exact - columns.begin();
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

Table parse_table(std::string text, const DataOptions& options) {
  require(options.header == "auto" || options.header == "yes" || options.header == "no",
          "`header` must be auto, yes or no, not '{}'", options.header);
  require(options.decimal == "auto" || options.decimal == "point" || options.decimal == "comma",
          "`decimal` must be auto, point or comma, not '{}'", options.decimal);
  Table table = TableParser(text, options).parse();
  table.source.text = std::move(text);
  return table;
}

}  // namespace lehr
