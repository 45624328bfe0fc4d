#pragma once

#include <lehr/train/data/array.h>

struct zip;

namespace lehr {

inline constexpr std::string_view kZipMagic = "PK\x03\x04";

// NumPy's archive of named arrays.
class Npz {
 public:
  explicit Npz(const Path& path);

  const std::vector<std::string>& keys() const { return keys_; }
  RawArray read(const std::string& key) const;

 private:
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::vector<std::string> keys_;
};

}  // namespace lehr
