#pragma once

#include <lehr/ops/error.h>

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace lehr {

using Path = std::filesystem::path;
using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Such as ".png", in lower case.
std::string extension_of(const Path& path);

// Bytes that never change, in memory or in a mapped file. Copies share them.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string contents);
  Bytes(std::shared_ptr<const void> owner, std::string_view view) : owner_(std::move(owner)), view_(view) {}

  std::string_view view() const { return view_; }

 private:
  std::shared_ptr<const void> owner_;
  std::string_view view_;
};

// Refuses to hold more than half of the memory that this process may use. `what` names the bytes.
void check_fits_in_memory(size_t bytes, std::string_view what);

// Reads a file from the start, gzipped or not. In errors, `what` names the bytes that were being read.
class FileReader {
 public:
  // Fills the space, or less of it at the end, and returns how much.
  using Source = std::function<size_t(std::span<char> space)>;

  explicit FileReader(const Path& path);
  explicit FileReader(Source source) : source_(std::move(source)) {}
  FileReader(const FileReader&) = delete;
  FileReader& operator=(const FileReader&) = delete;

  // These give fewer only at the end of the file.
  std::string_view peek(size_t bytes);
  std::string read_up_to(size_t bytes);

  std::string read(size_t bytes, std::string_view what);
  std::string read_rest(std::string_view what);
  // The bytes that must end the file. Those of a large, uncompressed file are mapped.
  Bytes read_last(size_t bytes, std::string_view what);
  void expect_end();

 private:
  void append(std::string& text, size_t until_size);
  Bytes map_rest() const;

  Source source_;
  OpenFile file_{nullptr, std::fclose};
  std::optional<size_t> size_;  // known only for an uncompressed file on disk
  std::string peeked_;
  size_t position_ = 0;
};

// The end of the name of a file that is still being written.
inline constexpr std::string_view kPartialExtension = ".partial";

// Where symbolic links lead, whether or not anything is there yet.
Path follow_links(const Path& path);

// Refuses what a FileWriter would, and touches nothing. A read-only file is refused even for root.
void check_writable(const Path& path);

// Whether to wait until a file would survive a power cut, which takes far longer than writing a small one.
enum class Flush : std::uint8_t { to_disk, no };

// Writes beside its target and renames on commit, so the target is always either the old file or all of the
// new, with the old one's permissions. Links are followed. A FIFO or a device is written to directly.
class FileWriter {
 public:
  explicit FileWriter(Path path);
  ~FileWriter();
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit(Flush flush = Flush::to_disk);

 private:
  Path path_;
  Path target_;
  Path temporary_;  // empty if the target is written to directly
  OpenFile file_{nullptr, std::fclose};
};

void write_file(const Path& path, std::string_view contents, Flush flush = Flush::to_disk);
void append_to_file(const Path& path, std::string_view contents);

// Waits until a file's contents, or a folder's list of names, would survive a power cut.
void flush_to_disk(const Path& path);

// Runs `read`, and puts the file's name in front of any error.
template <class Read>
auto naming_file(const Path& path, const Read& read) {
  try {
    return read();
  } catch (const std::bad_alloc&) {
    fail("{}: out of memory", path.string());
  } catch (const std::exception& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

// CRC-32, continued from that of earlier bytes.
std::uint32_t checksum(std::span<const std::byte> bytes, std::uint32_t earlier = 0);

}  // namespace lehr
