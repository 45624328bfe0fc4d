#pragma once

#include <lehr/train/data/options.h>

namespace lehr {

// A column of a table in a file: its numbers are in the table's values, or else it was left out.
struct Column {
  std::string name;                // its position, counted from 1, if the file gives none
  std::string heading;             // as the file has it
  std::optional<int64_t> feature;  // the place of its numbers in a row of values
  std::vector<std::string> text;   // the cells of a column that was left out
  std::string_view carried_as;     // id, text or empty, if that is why it was left out
};

// By name, by name in any case, or by position. `wanted_by` says who asks, for the refusal.
size_t find_column(const std::vector<Column>& columns, const std::string& name, std::string_view wanted_by,
                   bool by_position = true);

// A table's text, so that cells can be written back as they were.
struct TableText {
  std::string text;
  char delimiter = ',';
  char decimal_mark = '.';
  std::vector<size_t> row_starts;
};

struct Table {
  Shape shape;
  std::vector<double> values;  // NaN where one is missing
  bool has_header = false;
  std::vector<Column> columns;    // in the file's order
  std::vector<Feature> features;  // as far as the text decides them: names, words, dates and decimals
  std::optional<size_t> label_column;
  TableText source;
};

// CSV, TSV and their like. Errors name the row, counted as an editor counts lines, and the column.
Table parse_table(std::string text, const DataOptions& options);

}  // namespace lehr
