#pragma once

#include <lehr/models/files/file_io.h>

namespace lehr {

inline constexpr std::string_view kGzipMagic = "\x1F\x8B\x08";

struct GzipCutShort : Error {
  explicit GzipCutShort(size_t bytes) : Error("its compressed data is cut short"), unpacked(bytes) {}
  size_t unpacked;
};

// Unpacks every member of a gzip file, of which `start` has been read and `rest` gives the remainder.
// zlib's own gzread stops without a word at the first byte that begins no member.
FileReader::Source gunzipped(std::string start, FileReader::Source rest);

}  // namespace lehr
