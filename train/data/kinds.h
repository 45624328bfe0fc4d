#pragma once

#include <lehr/models/feature.h>

#include <optional>

namespace lehr {

// What becomes of the numeric columns that `kinds` does not name.
enum class Inference : std::uint8_t {
  automatic,
  real,    // they are all modelled, and affine
  legacy,  // as before format 3: every column is a number, with its plain mean and standard deviation
};

// The setting `kinds`, such as "real,zip:category".
struct Kinds {
  struct Named {
    std::string column;
    std::optional<ColumnKind> kind;  // none for an id or text
  };

  Kinds() = default;
  explicit Kinds(const std::string& setting);

  std::optional<Inference> inference;
  std::vector<Named> named;
};

}  // namespace lehr
