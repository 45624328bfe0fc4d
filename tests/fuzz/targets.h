#pragma once

#include <lehr/models/files/file_io.h>

#include <map>

namespace lehr::testing {

// The text must outlive the reader.
FileReader reader_of(std::string_view bytes);

// Each of lehr's own parsers by name. Given any bytes, one must return or throw an Error.
const std::map<std::string, void (*)(std::string_view)>& fuzz_targets();

}  // namespace lehr::testing
