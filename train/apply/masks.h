#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

// Which values of each example are hidden: one mask for all of them, or one each.
class Masks {
 public:
  // Refuses masks that do not fit the data. A table's masks have the model's `columns`, by name or
  // else in the order of the data's file, with or without those that are not modelled.
  Masks(const Path& path, const Dataset& data, const std::vector<std::string>& columns);

  // 1 where a value is hidden and 0 elsewhere. An image's mask has its size and one channel.
  Example operator[](int64_t index) const;

 private:
  Collection masks_;
  std::vector<int64_t> places_;  // of each of a table's features in a mask
};

}  // namespace lehr
