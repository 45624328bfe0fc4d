#pragma once

#include <optional>
#include <string_view>

namespace lehr {

// A finite number whose decimal mark is '.' or ','. The other mark, spaces or apostrophes may group
// thousands.
std::optional<double> parse_number(std::string_view text, char decimal_mark);

// With either decimal mark.
bool looks_like_number(std::string_view text);

// Empty, or one of the ways in which programs write that there is no value.
bool is_missing(std::string_view text);

}  // namespace lehr
