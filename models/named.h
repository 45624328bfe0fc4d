#pragma once

// Lists of things that users choose by name.

#include <fmt/ranges.h>
#include <lehr/models/options.h>

#include <algorithm>
#include <ranges>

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
  require(std::ranges::count(kinds, kind.name, &Kind::name) == 0, "the {} '{}' is already registered", what,
          kind.name);
  kinds.push_back(std::move(kind));
}

// Adds the settings that the kinds declare, each name once.
template <class Kind>
void gather_options(const std::vector<Kind>& kinds, Options& gathered) {
  for (const Kind& kind : kinds) {
    for (const Option& option : kind.options) {
      if (option.is_setting() && !declares(gathered, option.name)) gathered.push_back(option);
    }
  }
}

// Such as "it is an option of unet, not of mlp".
template <class Kind>
std::string whose_option(const std::vector<Kind>& kinds, std::string_view option, std::string_view instead) {
  std::vector<std::string_view> owners;
  for (const Kind& kind : kinds) {
    if (declares(kind.options, option)) owners.push_back(kind.name);
  }
  if (owners.empty()) return fmt::format("{} has no such option", instead);
  return fmt::format("it is an option of {}, not of {}", fmt::join(owners, ", "), instead);
}

}  // namespace lehr
