#include <lehr/models/files/file_io.h>

#include <fcntl.h>
#include <lehr/ops/memory_limit.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>

namespace lehr {
namespace {

constexpr size_t kPiece = size_t{1} << 20;

size_t most_bytes_in_memory() { return memory_limit() / 2; }

void check_length(size_t expected, size_t found, std::string_view what) {
  require(found >= expected, "the file is cut short in its {}: expected {} bytes but found {}", what,
          expected, found);
  require(found == expected, "the file goes on after the {} bytes that its header describes", expected);
}

void check_written(bool succeeded, const Path& path) {
  if (!succeeded) fail("cannot write {}: {}", path.string(), std::strerror(errno));
}

}  // namespace

std::string extension_of(const Path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

Bytes::Bytes(std::string contents) {
  auto kept = std::make_shared<const std::string>(std::move(contents));
  view_ = *kept;
  owner_ = std::move(kept);
}

void check_fits_in_memory(size_t bytes, std::string_view what) {
  require(bytes <= most_bytes_in_memory(),
          "{} would take {:.2f} GB, past the limit of {:.2f} GB (half of the memory that lehr may use)", what,
          gigabytes(bytes), gigabytes(most_bytes_in_memory()));
}

FileReader::FileReader(const Path& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail("{}", std::strerror(errno));
  file_.reset(gzdopen(descriptor_, "rb"), gzclose);
  struct stat status = {};
  require(fstat(descriptor_, &status) == 0 && !S_ISDIR(status.st_mode), "this is a folder, not a file");
  if (S_ISREG(status.st_mode) && gzdirect(file_.get()) == 1) size_ = status.st_size;
  source_ = [this](std::span<char> space) {
    const int got = gzread(file_.get(), space.data(), static_cast<unsigned>(space.size()));
    require(got >= 0, "the file cannot be read, or its compressed data is damaged");
    int error = Z_OK;
    gzerror(file_.get(), &error);
    cut_short_ |= error == Z_BUF_ERROR;
    return static_cast<size_t>(got);
  };
}

// Memory grows with what is there, not with what a damaged header asks for.
void FileReader::append(std::string& text, size_t until_size) {
  while (text.size() < until_size) {
    const size_t before = text.size();
    const size_t wanted = std::min(std::clamp<size_t>(before, 4096, kPiece), until_size - before);
    text.resize(before + wanted);
    const size_t got = source_(std::span(text).subspan(before));
    text.resize(before + got);
    if (got < wanted) return;
  }
}

std::string_view FileReader::peek(size_t bytes) {
  append(peeked_, bytes);
  return std::string_view(peeked_).substr(0, bytes);
}

std::string FileReader::read_up_to(size_t bytes) {
  std::string result(peek(std::min(bytes, std::max(kPiece, peeked_.size()))));
  peeked_.erase(0, result.size());
  if (result.size() >= kPiece && bytes <= most_bytes_in_memory()) result.reserve(bytes);
  if (result.size() >= kPiece) append(result, bytes);
  position_ += result.size();
  return result;
}

std::string FileReader::read(size_t bytes, std::string_view what) {
  const size_t expected = position_ + bytes;
  if (size_ && *size_ < expected) check_length(expected, *size_, what);
  check_fits_in_memory(bytes, fmt::format("unpacked, its {}", what));
  std::string result = read_up_to(bytes);
  check_length(expected, position_, what);
  return result;
}

std::string FileReader::read_rest(std::string_view what) {
  if (size_) return read(*size_ - position_, what);
  // A growing string needs room for itself twice over.
  const size_t most = most_bytes_in_memory() / 2;
  std::string rest = std::exchange(peeked_, {});
  append(rest, most + 1);
  require(rest.size() <= most,
          "unpacked, its {} is past the limit of {:.2f} GB (a quarter of the memory that lehr may use)", what,
          gigabytes(most));
  expect_end();
  return rest;
}

Bytes FileReader::read_last(size_t bytes, std::string_view what) {
  // A copy is safe from whatever happens to the file later, so small files are not mapped.
  const size_t most_copied = std::min(size_t{256} << 20, memory_limit() / 8);
  if (size_) check_length(position_ + bytes, *size_, what);
  if (size_ && bytes > most_copied) return map_rest();
  Bytes result(read(bytes, what));
  expect_end();
  return result;
}

Bytes FileReader::map_rest() const {
  void* start = mmap(nullptr, *size_, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (start == MAP_FAILED) fail("cannot map its {:.2f} GB: {}", gigabytes(*size_), std::strerror(errno));
  return {std::shared_ptr<void>(start, [size = *size_](void* mapped) { munmap(mapped, size); }),
          std::string_view(static_cast<const char*>(start), *size_).substr(position_)};
}

void FileReader::expect_end() {
  check_length(position_, position_ + peek(1).size(), "end");
  require(!cut_short_, "its compressed data is cut short");
}

FileWriter::FileWriter(Path path)
    : path_(std::move(path)),
      temporary_(fmt::format("{}.{}{}", path_.string(), getpid(), kPartialExtension)),
      file_(std::fopen(temporary_.c_str(), "wb"), std::fclose) {
  check_written(file_ != nullptr, path_);
}

FileWriter::~FileWriter() {
  std::error_code ignored;
  std::filesystem::remove(temporary_, ignored);
}

void FileWriter::write(std::span<const std::byte> bytes) {
  check_written(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size(),
                path_);
}

void FileWriter::commit() {
  check_written(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0, path_);
  check_written(std::rename(temporary_.c_str(), path_.c_str()) == 0, path_);
}

void write_file(const Path& path, std::string_view contents) {
  FileWriter writer(path);
  writer.write(contents);
  writer.commit();
}

void append_to_file(const Path& path, std::string_view contents) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "ab"), std::fclose);
  check_written(file && std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
                    std::fflush(file.get()) == 0,
                path);
}

void flush_to_disk(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  check_written(descriptor >= 0, path);
  // Some file systems cannot flush a folder.
  const bool flushed = fsync(descriptor) == 0 || errno == EINVAL;
  close(descriptor);
  check_written(flushed, path);
}

std::uint32_t checksum(std::span<const std::byte> bytes, std::uint32_t earlier) {
  if (bytes.empty()) return earlier;
  return crc32_z(earlier, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace lehr
