#pragma once

#include <lehr/train/data/options.h>

namespace lehr {

// A column of a table in a file: its numbers are in the table's values, or else it was left out.
struct Column {
  std::string name;                // its position, counted from 1, if the file gives none
  std::string heading;             // as the file has it
  std::optional<int64_t> feature;  // the place of its numbers in a row of values
  std::vector<std::string> text;   // the cells of a column that was left out
};

struct Table {
  Shape shape;
  std::vector<double> values;
  bool has_header = false;
  std::vector<Column> columns;  // in the file's order
  std::optional<size_t> label_column;
};

// CSV, TSV and their like. Errors name the row, counted as an editor counts lines, and the column.
Table parse_table(std::string_view text, const DataOptions& options);

}  // namespace lehr
