#include <lehr/train/data/formats/csv.h>

#include <iconv.h>
#include <lehr/ops/error.h>
#include <lehr/train/data/formats/numbers.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>

namespace lehr {
namespace {

constexpr size_t kMostColumns = 1 << 20;

bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

bool starts_comment(std::string_view text) {
  return text.starts_with('#') && (text.size() == 1 || text[1] == ' ' || is_line_end(text[1]));
}

void trim(std::string& text) {
  text.erase(text.find_last_not_of(" \t") + 1);
  text.erase(0, text.find_first_not_of(" \t"));
}

}  // namespace

bool RecordReader::ends_cell(char letter) const {
  return letter == delimiter_ || is_line_end(letter) || (delimiter_ == ' ' && is_blank(letter));
}

void RecordReader::skip_blanks() {
  while (!rest_.empty() && is_blank(rest_[0]) && (delimiter_ != '\t' || rest_[0] == ' '))
    rest_.remove_prefix(1);
}

void RecordReader::read_quoted(std::string& cell) {
  while (true) {
    const size_t close = rest_.find('"', 1);
    require(close != std::string_view::npos, "row {}: a quotation mark is never closed", line_);
    cell += rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    if (!rest_.starts_with('"')) break;
    cell += '"';
  }
  line_ += std::ranges::count(cell, '\n');
}

std::string RecordReader::read_cell() {
  std::string cell;
  if (rest_.starts_with('"')) read_quoted(cell);
  const size_t length = std::ranges::find_if(rest_, [&](char c) { return ends_cell(c); }) - rest_.begin();
  cell += rest_.substr(0, length);
  rest_.remove_prefix(length);
  trim(cell);
  return cell;
}

void RecordReader::skip_separator() {
  if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
}

Comment RecordReader::read_comment() {
  const std::string_view text = rest_.substr(0, rest_.find_first_of("\r\n"));
  rest_.remove_prefix(text.size());
  skip_separator();
  return {line_++, text.substr(std::min<size_t>(2, text.size()))};
}

void RecordReader::read_record(Record& record) {
  std::vector<std::string>& cells = record.cells;
  cells.clear();
  record.start = rest_.data();
  record.line = line_;
  record.has_quotes = false;
  for (bool more = true; more; skip_separator()) {
    require(cells.size() < kMostColumns, "row {} is past the limit of {} columns", line_, kMostColumns);
    skip_blanks();
    record.has_quotes |= rest_.starts_with('"');
    cells.push_back(read_cell());
    more = !rest_.empty() && !is_line_end(rest_[0]);
  }
  ++line_;
  record.width = cells.size();
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

bool RecordReader::next(Record& record, bool with_empty) {
  record.comments.clear();
  while (!rest_.empty()) {
    if (starts_comment(rest_)) {
      record.comments.push_back(read_comment());
      continue;
    }
    read_record(record);
    if (!record.cells.empty() || (with_empty && (record.width > 1 || record.has_quotes))) return true;
  }
  return false;
}

std::optional<Record> record_in(const Comment& comment, char delimiter) {
  Record record;
  try {
    RecordReader(comment.text, delimiter).read_record(record);
  } catch (const Error&) {
    return std::nullopt;
  }
  record.line = comment.line;
  return record;
}

std::vector<Record> first_records(std::string_view text, char delimiter) {
  constexpr size_t kEnough = 100;
  std::vector<Record> records;
  RecordReader reader(text, delimiter);
  for (Record record; records.size() < kEnough && reader.next(record);) records.push_back(record);
  return records;
}

size_t usual_width(const std::vector<Record>& records) {
  std::map<size_t, size_t> counts;
  size_t usual = 0;
  for (const Record& record : records) {
    const size_t width = record.cells.size();
    if (++counts[width] >= counts[usual]) usual = width;
  }
  return usual;
}

char find_delimiter(std::string_view text) {
  char without_numbers = 0;
  // Commas and spaces come last because they also occur inside the cells of other tables.
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    try {
      const std::vector<Record> records = first_records(text, delimiter);
      // Under a heading of one word, spaces group thousands.
      if (delimiter == ' ' && (without_numbers != 0 || (!records.empty() && records[0].cells.size() == 1)))
        break;
      const auto holds_number = [](const Record& record) {
        return record.cells.size() > 1 && std::ranges::any_of(record.cells, looks_like_number);
      };
      if (usual_width(records) > 1 && std::ranges::any_of(records, holds_number)) return delimiter;
      const auto is_alike = [&](const Record& record) {
        return record.width > 1 && record.width == records[0].width;
      };
      if (without_numbers == 0 && delimiter != ' ' && std::ranges::all_of(records, is_alike))
        without_numbers = delimiter;
    } catch (const Error&) {
      continue;  // the quotes do not pair up with this one
    }
  }
  return without_numbers != 0 ? without_numbers : ',';
}

std::string csv_cell(std::string_view text, char delimiter) {
  if (text.find(delimiter) == std::string_view::npos && (looks_like_number(text) || is_missing(text)))
    return std::string(text);
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && !looks_like_number(text);
  if (!formula && !starts_comment(text) && text.find_first_of(",;\"\t\r\n") == std::string_view::npos)
    return std::string(text);
  std::string cell = formula ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::vector<std::string> names_in(const std::string& list) {
  std::vector<std::string> names;
  Record record;
  for (RecordReader reader(list, ','); !reader.at_end();) {
    reader.read_record(record);
    names.insert(names.end(), record.cells.begin(), record.cells.end());
  }
  return names;
}

std::string decode_text(std::string_view bytes, const std::string& encoding) {
  require(!encoding.empty(), "`encoding` needs a name, such as `encoding=UTF-8`");
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  require(reinterpret_cast<std::intptr_t>(opened) != -1,
          "`encoding={}` is unknown: the command iconv -l lists the encodings", encoding);
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);

  std::string text;
  text.reserve(bytes.size());
  char* from = const_cast<char*>(bytes.data());
  for (size_t left = bytes.size(); left > 0;) {
    std::array<char, 4096> piece{};
    char* to = piece.data();
    size_t room = piece.size();
    const bool converted =
        iconv(opened, &from, &left, &to, &room) != static_cast<size_t>(-1) || errno == E2BIG;
    text.append(piece.data(), to);
    if (!converted || std::find(piece.data(), to, '\0') != to) {
      fail("row {} is not {} text: name the file's encoding, such as `encoding=UTF-16` or `encoding=CP1252`",
           std::ranges::count(text.substr(0, text.find('\0')), '\n') + 1, encoding);
    }
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

}  // namespace lehr
