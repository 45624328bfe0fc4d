#pragma once

// Between the text of a modelled column's cells and their numbers.

#include <lehr/models/feature.h>

#include <optional>
#include <unordered_map>

namespace lehr {

// The same for all spellings of one word, such as TRUE and true, or 3 and 3.0.
std::string canonical_word(std::string_view cell, char decimal_mark);

// A flag or a category of these words. If they are all numbers, they are their own codes.
Feature feature_of_words(std::vector<std::string> words, char decimal_mark);

class CellReader {
 public:
  CellReader(Feature feature, char decimal_mark);

  // NaN for a gap, and nothing if the cell is not of the column's kind.
  std::optional<double> read(std::string_view cell);
  // What is wrong with such a cell.
  std::string objection(std::string_view cell) const;

  // How many decimals the numbers so far have usually had: −1 for many, and nothing if there were none.
  std::optional<int> usual_decimals() const;

 private:
  static constexpr int kManyDecimals = 10;
  using Counts = std::array<int64_t, kManyDecimals + 1>;

  Feature feature_;
  char decimal_mark_;
  std::unordered_map<std::string, double> codes_;
  Counts of_whole_numbers_{};
  Counts of_fractions_{};
};

// Empty for NaN.
std::string spelled(const Feature& feature, float value, char decimal_mark = '.');

}  // namespace lehr
