#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lehr {

struct Record {
  std::int64_t line = 0;           // where it starts, counted from 1
  std::vector<std::string> cells;  // trimmed, and without the empty ones at the end
};

// Splits delimited text, with quotes as in RFC 4180 and any line ending. A space stands for any run of
// blanks.
class RecordReader {
 public:
  RecordReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  // Passes over blank records. False at the end.
  bool next(Record& record);

 private:
  void skip_blanks();
  void read_quoted(std::string& cell);
  std::string read_cell();
  bool ends_cell(char letter) const;

  std::string_view rest_;
  char delimiter_;
  std::int64_t line_ = 1;
};

// The delimiter that divides the most of the first records alike.
char find_delimiter(std::string_view text);

// The first few records, which decide how a table is read.
std::vector<Record> first_records(std::string_view text, char delimiter);

// The most common number of cells.
size_t usual_width(const std::vector<Record>& records);

// A cell that holds this text, and that no spreadsheet will take for a formula.
std::string csv_cell(std::string_view text);

// As UTF-8, without a byte order mark.
std::string decode_text(std::string_view bytes, const std::string& encoding);

}  // namespace lehr
