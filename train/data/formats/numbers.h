#pragma once

#include <optional>
#include <string_view>

namespace lehr {

// A finite number whose decimal mark is '.' or ','. The other mark, spaces or apostrophes may group
// thousands.
std::optional<double> parse_number(std::string_view text, char decimal_mark);

// With either decimal mark.
bool looks_like_number(std::string_view text);

// These three cannot be read, but are not to be taken for words either.
bool looks_like_amount(std::string_view text);    // $5, 12% or (3.50)
bool looks_like_quantity(std::string_view text);  // 70 kg
bool looks_like_date(std::string_view text);      // 01/02/2024 or 1 Feb 2024

// Empty, or one of the ways in which programs write that there is no value.
bool is_missing(std::string_view text);

}  // namespace lehr
