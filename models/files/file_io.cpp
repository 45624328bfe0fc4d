#include <lehr/models/files/file_io.h>

#include <unistd.h>
#include <zlib.h>

#include <cstring>

namespace lehr {

FileReader::FileReader(const Path& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
  require(file_ != nullptr, "{}", std::strerror(errno));
  require(!std::filesystem::is_directory(path), "this is a folder, not a file");
}

std::string FileReader::read_up_to(size_t bytes) {
  constexpr size_t kPiece = size_t{1} << 22;
  std::string result;
  while (result.size() < bytes) {
    const size_t before = result.size();
    const size_t wanted = std::min(kPiece, bytes - before);
    result.resize(before + wanted);
    const int got = gzread(file_.get(), &result[before], static_cast<unsigned>(wanted));
    require(got >= 0, "the file cannot be read, or its compressed data is damaged");
    result.resize(before + got);
    if (static_cast<size_t>(got) < wanted) break;
  }
  position_ += result.size();
  return result;
}

std::string FileReader::read(size_t bytes, std::string_view what) {
  const size_t expected = position_ + bytes;
  std::string result = read_up_to(bytes);
  require(result.size() == bytes, "the file is cut short in its {}: expected {} bytes but found {}", what,
          expected, position_);
  return result;
}

void FileReader::expect_end() {
  const size_t expected = position_;
  require(read_up_to(1).empty(), "the file goes on after the {} bytes that its header describes", expected);
}

FileWriter::FileWriter(Path path)
    : path_(std::move(path)),
      temporary_(fmt::format("{}.{}.partial", path_.string(), getpid())),
      file_(std::fopen(temporary_.c_str(), "wb"), std::fclose) {
  check(file_ != nullptr);
}

FileWriter::~FileWriter() {
  std::error_code ignored;
  std::filesystem::remove(temporary_, ignored);
}

void FileWriter::check(bool succeeded) const {
  require(succeeded, "cannot write {}: {}", path_.string(), std::strerror(errno));
}

void FileWriter::write(std::span<const std::byte> bytes) {
  check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void FileWriter::commit() {
  check(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0);
  check(std::rename(temporary_.c_str(), path_.c_str()) == 0);
}

void write_file(const Path& path, std::string_view contents) {
  FileWriter writer(path);
  writer.write(contents);
  writer.commit();
}

std::uint32_t checksum(std::span<const std::byte> bytes, std::uint32_t earlier) {
  if (bytes.empty()) return earlier;
  return crc32_z(earlier, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace lehr
