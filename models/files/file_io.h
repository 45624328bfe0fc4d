#pragma once

#include <lehr/ops/error.h>

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

struct gzFile_s;

namespace lehr {

using Path = std::filesystem::path;

// Reads a file from the start, gzipped or not.
class FileReader {
 public:
  explicit FileReader(const Path& path);

  // Fewer only at the end of the file. Memory grows with what is there, not with what was asked for.
  std::string read_up_to(size_t bytes);
  // `what` names these bytes in the error if the file ends early.
  std::string read(size_t bytes, std::string_view what);
  void expect_end();

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  size_t position_ = 0;
};

// Writes beside its target and renames on commit, so the target is always either the old file or all of the
// new.
class FileWriter {
 public:
  explicit FileWriter(Path path);
  ~FileWriter();
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

 private:
  void check(bool succeeded) const;

  Path path_;
  Path temporary_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

void write_file(const Path& path, std::string_view contents);

// Runs `read`, and puts the file's name in front of any error.
template <class Read>
auto naming_file(const Path& path, const Read& read) {
  try {
    return read();
  } catch (const std::exception& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

// CRC-32, continued from that of earlier bytes.
std::uint32_t checksum(std::span<const std::byte> bytes, std::uint32_t earlier = 0);

}  // namespace lehr
