#pragma once

#include <lehr/models/files/file_io.h>
#include <lehr/models/parameters.h>

namespace lehr {

struct TensorFile {
  NamedTensors tensors;
  std::map<std::string, std::string> metadata;

  // The metadata under `key`, or an error that names it.
  const std::string& text(const std::string& key) const;
};

// Adds a checksum of the tensors to the metadata.
void write_safetensors(const Path& path, const TensorFile& file);

// Onto the default device. Verifies the checksum if there is one.
TensorFile read_safetensors(const Path& path);
TensorFile read_safetensors(FileReader& reader);

}  // namespace lehr
