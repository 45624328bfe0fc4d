#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lehr {

// A line that starts with "# ", or is only "#".
struct Comment {
  std::int64_t line;
  std::string_view text;  // after that mark
};

struct Record {
  // Empty beyond the last.
  std::string_view cell(size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : "";
  }

  const char* start = nullptr;
  std::int64_t line = 0;           // where it starts, counted from 1
  std::vector<std::string> cells;  // trimmed, and without the empty ones at the end
  size_t width = 0;                // with those
  bool has_quotes = false;
  std::vector<Comment> comments;  // since the record before
};

// Splits delimited text, with quotes as in RFC 4180 and any line ending. A space stands for any run of
// blanks.
class RecordReader {
 public:
  RecordReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  // Passes over comments, blank lines and, unless `with_empty`, records of empty cells. False at the end.
  bool next(Record& record, bool with_empty = false);

  // Takes the next line for a record, whatever it starts with.
  void read_record(Record& record);
  bool at_end() const { return rest_.empty(); }

 private:
  Comment read_comment();
  void skip_separator();
  void skip_blanks();
  void read_quoted(std::string& cell);
  std::string read_cell();
  bool ends_cell(char letter) const;

  std::string_view rest_;
  char delimiter_;
  std::int64_t line_ = 1;
};

// The cells of one line. Nothing if its quotation marks do not pair up.
std::optional<Record> record_in(const Comment& comment, char delimiter);

// The delimiter that divides the most of the first records alike.
char find_delimiter(std::string_view text);

// The first few records, which decide how a table is read.
std::vector<Record> first_records(std::string_view text, char delimiter);

// The most common number of cells.
size_t usual_width(const std::vector<Record>& records);

// A cell that holds this text, and that will be taken for neither a formula nor a comment.
std::string csv_cell(std::string_view text, char delimiter = ',');

// The entries of a setting that has commas between them.
std::vector<std::string> names_in(const std::string& list);

// As UTF-8, without a byte order mark.
std::string decode_text(std::string_view bytes, const std::string& encoding);

}  // namespace lehr
