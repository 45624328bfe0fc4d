#include <lehr/models/files/features.h>

#include <lehr/ops/error.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace lehr {
namespace {

using Json = nlohmann::ordered_json;

// Calls `visit(key, field, the same field of a plain real)`.
void for_each_field(auto& feature, const auto& visit) {
  const Feature plain;
  visit("name", feature.name, plain.name);
  visit("shift", feature.shift, plain.shift);
  visit("scale", feature.scale, plain.scale);
  visit("warp_centre", feature.warp.centre, plain.warp.centre);
  visit("warp_width", feature.warp.width, plain.warp.width);
  visit("lowest", feature.bounds.low, plain.bounds.low);
  visit("highest", feature.bounds.high, plain.bounds.high);
  visit("tame_lowest", feature.tame.low, plain.tame.low);
  visit("tame_highest", feature.tame.high, plain.tame.high);
  visit("step", feature.step, plain.step);
  visit("low_atom", feature.low_atom, plain.low_atom);
  visit("high_atom", feature.high_atom, plain.high_atom);
  visit("codes", feature.codes, plain.codes);
  visit("shares", feature.shares, plain.shares);
  visit("words", feature.words, plain.words);
  visit("decimals", feature.decimals, plain.decimals);
}

bool is_sound(const Feature& feature) {
  constexpr int kMostDecimals = 17;
  const bool category = feature.kind == ColumnKind::category;
  return feature.scale > 0 && feature.bounds.low <= feature.bounds.high &&
         std::min({feature.warp.width, feature.step, feature.low_atom, feature.high_atom}) >= 0 &&
         feature.decimals <= kMostDecimals && feature.slots() > 0 &&
         (feature.words.empty() || feature.words.size() == feature.codes.size()) &&
         feature.shares.size() == (category ? feature.codes.size() : 0) &&
         std::ranges::all_of(feature.shares, [](double share) { return share >= 0 && share <= 1; });
}

}  // namespace

std::string features_to_json(const std::vector<Feature>& features) {
  Json list = Json::array();
  for (const Feature& feature : features) {
    Json& entry = list.emplace_back(Json{{"kind", format_as(feature.kind)}});
    for_each_field(feature, [&](const char* key, const auto& value, const auto& plain) {
      if (value != plain) entry[key] = value;
    });
  }
  return list.dump();
}

std::vector<Feature> features_from_json(const std::string& text) {
  constexpr std::string_view kDamaged = "the metadata's features are damaged";
  std::vector<Feature> features;
  try {
    for (const Json& entry : Json::parse(text)) {
      Feature& feature = features.emplace_back();
      const auto* const kind = std::ranges::find(kColumnKindNames, entry.at("kind").get<std::string>());
      require(kind != kColumnKindNames.end(), kDamaged);
      feature.kind = static_cast<ColumnKind>(kind - kColumnKindNames.begin());
      for_each_field(
          feature, [&](const char* key, auto& value, const auto& plain) { value = entry.value(key, plain); });
      require(is_sound(feature) && feature.name.empty() == features[0].name.empty(), kDamaged);
    }
  } catch (const Json::exception&) {
    fail(kDamaged);
  }
  return features;
}

}  // namespace lehr
