#pragma once

#include <lehr/train/data/formats/image.h>
#include <support/testing.h>

namespace lehr::testing {

inline Path fixture(const std::string& name) { return Path(LEHR_FIXTURES) / name; }

// Writes a file, and the folders above it.
inline Path put(const Path& path, std::string_view contents) {
  std::filesystem::create_directories(path.parent_path());
  write_file(path, contents);
  return path;
}

// Bytes that count up from `first`, and wrap round.
inline RawArray ramp(const Shape& shape, int first = 0) {
  std::vector<std::uint8_t> values(shape.product());
  for (std::uint8_t& value : values) value = first++;
  return RawArray::of(values, shape);
}

inline std::string npy_of(const RawArray& array) {
  std::string bytes = npy_header(array.shape(), array.type());
  array.append_bytes_to(bytes);
  return bytes;
}

inline RawArray read_npy_file(const Path& path) {
  FileReader reader(path);
  return read_npy(reader);
}

inline std::vector<double> all_values(const Dataset& data) { return data.rows(0, data.size()).values(); }

// The command must succeed. Returns its standard output.
inline std::string succeeds(const TempFolder& folder, const std::string& command) {
  const Outcome outcome = run_program(folder, command);
  REQUIRE_MESSAGE(outcome.status == 0, command, "\n", outcome.err);
  return outcome.out;
}

// The command must exit with an error, and end its output with one line that holds the text.
inline void check_fails(const TempFolder& folder, const std::string& command, const std::string& text) {
  const Outcome outcome = run_program(folder, command);
  INFO(command, "\n", outcome.err);
  CHECK((outcome.status == 1 || outcome.status == 2));
  const size_t start = outcome.err.find("lehr: ");
  CHECK(outcome.err.find(text, start) != std::string::npos);
  CHECK(outcome.err.find('\n', start) == outcome.err.size() - 1);
}

}  // namespace lehr::testing
