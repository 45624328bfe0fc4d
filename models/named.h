#pragma once

// Lists of things that users choose by name.

#include <fmt/ranges.h>
#include <lehr/ops/error.h>

#include <algorithm>
#include <ranges>
#include <vector>

namespace lehr {

// `what` is the users' word for such a thing, and `advice` ends the refusal.
template <std::ranges::range Kinds>
const auto& find_named(const Kinds& kinds, std::string_view what, std::string_view name,
                       std::string_view advice = "") {
  constexpr auto kName = &std::ranges::range_value_t<Kinds>::name;
  const auto found = std::ranges::find(kinds, name, kName);
  require(found != std::ranges::end(kinds), "unknown {} '{}': choose from {}{}", what, name,
          fmt::join(kinds | std::views::transform(kName), ", "), advice);
  return *found;
}

template <class Kind>
void add_named(std::vector<Kind>& kinds, std::string_view what, Kind kind) {
  require(std::ranges::count(kinds, kind.name, &Kind::name) == 0, "an {} named '{}' is already registered",
          what, kind.name);
  kinds.push_back(std::move(kind));
}

}  // namespace lehr
