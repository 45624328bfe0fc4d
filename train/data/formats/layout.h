#pragma once

#include <lehr/train/data/formats/csv.h>
#include <lehr/train/data/options.h>

namespace lehr {

// Where the rows of a table begin in its text, and how they are divided.
struct TableLayout {
  TableLayout(std::string_view whole, const DataOptions& options);

  // Until `visit` returns false. A line of nothing but delimiters is a row, if `with_empty_rows`.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    RecordReader reader(text, delimiter);
    for (Record record; reader.next(record, with_empty_rows);) {
      if (record.line >= first_line && !visit(record)) return;
    }
  }

  std::string_view text;
  char delimiter;
  bool with_empty_rows = true;
  bool has_header = false;
  int64_t first_line = 1;
  std::vector<std::string> headings;  // one for each column, and empty where there is none
  std::vector<Record> first_rows;
};

}  // namespace lehr
