#include <lehr/models/files/file_io.h>

#include <fcntl.h>
#include <lehr/models/files/gzip.h>
#include <lehr/ops/memory_limit.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace lehr {
namespace {

namespace fs = std::filesystem;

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

// Such as /dev/fd/1, where /dev/stdout leads.
bool names_descriptor(const Path& path) {
  std::error_code ignored;
  return fs::equivalent(path.parent_path(), "/dev/fd", ignored);
}

struct Destination {
  Path path;
  std::optional<struct stat> existing;
  bool is_stream = false;  // it is written to, not replaced
};

Destination writable_destination(const Path& path) {
  Destination to{follow_links(path)};
  if (struct stat status = {}; stat(to.path.c_str(), &status) == 0) to.existing = status;
  check_written(to.existing || errno == ENOENT, path);
  if (to.existing) {
    const mode_t mode = to.existing->st_mode;
    require(!S_ISDIR(mode), "cannot write {}: it is a folder", path.string());
    const bool is_open = names_descriptor(to.path);
    require(is_open || ((mode & (S_IWUSR | S_IWGRP | S_IWOTH)) != 0 && access(to.path.c_str(), W_OK) == 0),
            "cannot write {}: it is read-only", path.string());
    to.is_stream = is_open || !S_ISREG(mode);
  }
  if (to.is_stream) return to;
  const Path folder = fs::absolute(to.path).parent_path();
  require(fs::is_directory(folder), "cannot write {}: its folder does not exist", path.string());
  require(access(folder.c_str(), W_OK) == 0, "cannot write {}: its folder is read-only", path.string());
  return to;
}

// Opened afresh, a redirected standard output would lose its place in the file.
int open_stream(const Path& path) {
  if (names_descriptor(path)) return fcntl(std::stoi(path.filename()), F_DUPFD_CLOEXEC, 0);
  return open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC);
}

// Such as model.safetensors.1234.partial. A long name has no room for more, so its checksum stands for it.
Path temporary_for(const Path& target) {
  constexpr size_t kLongestKept = 100;
  std::string name = target.filename();
  if (name.size() > kLongestKept)
    name = fmt::format("{:08x}{:.16}", checksum(std::as_bytes(std::span(name))), target.extension().string());
  return target.parent_path() / fmt::format("{}.{}{}", name, getpid(), kPartialExtension);
}

int create_like(const Path& path, const std::optional<struct stat>& old) {
  const mode_t mode = old ? old->st_mode & ACCESSPERMS : DEFFILEMODE;
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
  if (descriptor < 0 || !old) return descriptor;
  // Only root may give a file away, and some file systems have neither owners nor permissions.
  std::ignore = fchown(descriptor, geteuid() == 0 ? old->st_uid : geteuid(), old->st_gid);
  std::ignore = fchmod(descriptor, mode);
  return descriptor;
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

FileReader::FileReader(const Path& path) : file_(std::fopen(path.c_str(), "rbe"), std::fclose) {
  if (!file_) fail("{}", std::strerror(errno));
  struct stat status = {};
  require(fstat(fileno(file_.get()), &status) == 0 && !S_ISDIR(status.st_mode),
          "this is a folder, not a file");
  source_ = [file = file_.get()](std::span<char> space) {
    const size_t got = std::fread(space.data(), 1, space.size(), file);
    if (std::ferror(file) != 0) fail("the file cannot be read: {}", std::strerror(errno));
    return got;
  };
  if (peek(kGzipMagic.size()) == kGzipMagic) {
    source_ = gunzipped(std::exchange(peeked_, {}), source_);
  } else if (S_ISREG(status.st_mode)) {
    size_ = status.st_size;
  }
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
  try {
    std::string result = read_up_to(bytes);
    check_length(expected, position_, what);
    return result;
  } catch (const GzipCutShort& cut) {
    check_length(expected, cut.unpacked, what);
    throw;
  }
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
  void* start = mmap(nullptr, *size_, PROT_READ, MAP_SHARED, fileno(file_.get()), 0);
  if (start == MAP_FAILED) fail("cannot map its {:.2f} GB: {}", gigabytes(*size_), std::strerror(errno));
  return {std::shared_ptr<void>(start, [size = *size_](void* mapped) { munmap(mapped, size); }),
          std::string_view(static_cast<const char*>(start), *size_).substr(position_)};
}

void FileReader::expect_end() { check_length(position_, position_ + peek(1).size(), "end"); }

Path follow_links(const Path& path) {
  constexpr int kMostLinks = 40;
  Path target = path;
  std::error_code ignored;
  for (int links = 0; links < kMostLinks; ++links) {
    // With a slash at its end, a link would pass for the folder behind it.
    const Path link = target.has_filename() ? target : target.parent_path();
    if (!fs::is_symlink(link, ignored) || names_descriptor(link)) break;
    target = link.parent_path() / fs::read_symlink(link);
  }
  return target;
}

void check_writable(const Path& path) { writable_destination(path); }

FileWriter::FileWriter(Path path) : path_(std::move(path)) {
  const Destination to = writable_destination(path_);
  target_ = to.path;
  if (!to.is_stream) temporary_ = temporary_for(target_);
  const int descriptor = to.is_stream ? open_stream(target_) : create_like(temporary_, to.existing);
  check_written(descriptor >= 0, path_);
  file_.reset(fdopen(descriptor, "wb"));
  if (!file_) close(descriptor);
  check_written(file_ != nullptr, path_);
}

FileWriter::~FileWriter() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void FileWriter::write(std::span<const std::byte> bytes) {
  check_written(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size(),
                path_);
}

void FileWriter::commit(Flush flush) {
  const bool renames = !temporary_.empty();
  if (renames && flush == Flush::to_disk)
    check_written(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0, path_);
  check_written(std::fclose(file_.release()) == 0, path_);
  if (renames) check_written(std::rename(temporary_.c_str(), target_.c_str()) == 0, path_);
  temporary_.clear();
}

void write_file(const Path& path, std::string_view contents, Flush flush) {
  FileWriter writer(path);
  writer.write(contents);
  writer.commit(flush);
}

void append_to_file(const Path& path, std::string_view contents) {
  const OpenFile file(std::fopen(path.c_str(), "ab"), std::fclose);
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
