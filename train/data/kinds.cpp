#include <lehr/train/data/kinds.h>

#include <fmt/ranges.h>
#include <lehr/ops/error.h>
#include <lehr/train/data/formats/csv.h>

#include <algorithm>
#include <span>

namespace lehr {

Kinds::Kinds(const std::string& setting) {
  constexpr std::array<std::string_view, 3> kInferences = {"auto", "real", "legacy"};  // in Inference's order
  // A column cannot be told to be constant.
  const auto kinds = std::span(kColumnKindNames).first(static_cast<size_t>(ColumnKind::constant));
  for (const std::string& entry : names_in(setting)) {
    const size_t colon = entry.rfind(':');
    if (colon == std::string::npos) {
      const auto* const found = std::ranges::find(kInferences, entry);
      require(found != kInferences.end() && !inference,
              "`kinds` takes COLUMN:KIND, and one of {} for the other columns, not {:?}",
              fmt::join(kInferences, ", "), entry);
      inference = static_cast<Inference>(found - kInferences.begin());
      continue;
    }
    const std::string word = entry.substr(std::min(entry.size(), entry.find_first_not_of(' ', colon + 1)));
    const auto found = std::ranges::find(kinds, word);
    require(found != kinds.end() || word == "id" || word == "text",
            "unknown kind '{}' in `kinds`: choose from {}, id, text", word, fmt::join(kinds, ", "));
    Named& one = named.emplace_back(entry.substr(0, colon));
    if (found != kinds.end()) one.kind = static_cast<ColumnKind>(found - kinds.begin());
  }
}

}  // namespace lehr
