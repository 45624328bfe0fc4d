#pragma once

#include <optional>
#include <string>

namespace lehr {

// From an ISO date, such as 2025-04-20, to days since 1970.
std::optional<double> parse_date(std::string_view text);
std::string format_date(double days);

}  // namespace lehr
