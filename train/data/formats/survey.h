#pragma once

#include <lehr/train/data/formats/layout.h>

namespace lehr {

// What a column of text holds.
struct Content {
  enum class Sort : std::uint8_t { numbers, dates, words, id, text, empty };

  Sort sort = Sort::numbers;
  std::vector<std::string> words;  // each of them once, if that is its sort
};

struct Question {
  size_t column = 0;
  bool as_words = false;  // whatever they look like, and however many there are
};

// A column is of the sort that most of its cells are, so that a stray cell is an error for the reader to
// find. With `numeric_ids`, numbers that only name or count the rows are ids.
std::vector<Content> survey(const TableLayout& layout, const std::vector<Question>& questions,
                            bool numeric_ids);

}  // namespace lehr
