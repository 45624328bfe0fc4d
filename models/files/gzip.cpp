#include <lehr/models/files/gzip.h>

#include <zlib.h>

namespace lehr {
namespace {

class Inflater {
 public:
  Inflater(std::string start, FileReader::Source rest) : packed_(std::move(start)), rest_(std::move(rest)) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
    offer(packed_.size());
  }
  ~Inflater() { inflateEnd(&stream_); }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  size_t read(std::span<char> space) {
    stream_.next_out = reinterpret_cast<Bytef*>(space.data());
    stream_.avail_out = static_cast<uInt>(space.size());
    while (stream_.avail_out > 0 && (in_member_ || start_member())) {
      if (!has_input()) throw GzipCutShort(unpacked_ + space.size() - stream_.avail_out);
      const int status = inflate(&stream_, Z_NO_FLUSH);
      require(status == Z_OK || status == Z_STREAM_END, "its compressed data is damaged");
      in_member_ = status == Z_OK;
    }
    const size_t got = space.size() - stream_.avail_out;
    unpacked_ += got;
    return got;
  }

 private:
  void offer(size_t bytes) {
    stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
    stream_.avail_in = static_cast<uInt>(bytes);
  }

  bool has_input() {
    if (stream_.avail_in > 0) return true;
    packed_.resize(size_t{1} << 16);
    offer(rest_(packed_));
    return stream_.avail_in > 0;
  }

  // False at the end of the file. Tapes and block devices pad members with zeros.
  bool start_member() {
    for (; has_input() && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;
    if (stream_.avail_in == 0) return false;
    require(*stream_.next_in == kGzipMagic[0], "its compressed data is followed by bytes that are not gzip");
    inflateReset(&stream_);
    return true;
  }

  std::string packed_;
  FileReader::Source rest_;
  z_stream stream_{};
  size_t unpacked_ = 0;
  bool in_member_ = false;
};

}  // namespace

FileReader::Source gunzipped(std::string start, FileReader::Source rest) {
  return std::bind_front(&Inflater::read, std::make_shared<Inflater>(std::move(start), std::move(rest)));
}

}  // namespace lehr
