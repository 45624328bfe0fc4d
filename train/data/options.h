#pragma once

#include <lehr/models/units.h>

namespace lehr {

// How to read a data file. settings_of describes the fields that users set.
struct DataOptions {
  std::string key;
  std::string labels;
  std::string ignore;
  std::string size;
  std::string patch;
  std::string header = "auto";
  std::string decimal = "auto";
  std::string encoding = "UTF-8";
  std::string kinds;

  // What a trained model takes: see options_for.
  std::optional<Shape> example;
  std::vector<std::string> columns;
  std::optional<Units> units;  // with these, nothing is inferred

  // Images may be of any size, as for a fully convolutional model. Only Pieces can then read them.
  bool any_size = false;

  // Pixels may be NaN, for inpainting to fill. The cells of a table always may.
  bool allows_missing = false;

  // Images that `size` will shrink stay whole in memory, so that results can be given back at their size.
  bool keep_originals = false;
};

}  // namespace lehr
