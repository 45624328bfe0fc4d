#include <lehr/train/data/fit_units.h>

#include <lehr/train/data/fit_feature.h>

#include <cmath>
#include <map>

namespace lehr {
namespace {

std::map<size_t, ColumnKind> kinds_of_features(const Collection& table, const Kinds& kinds) {
  std::map<size_t, ColumnKind> asked;
  const std::vector<Column> columns = columns_of(table);
  for (const auto& [name, kind] : kinds.named) {
    const std::optional<int64_t> feature = columns[find_column(columns, name, "`kinds` names")].feature;
    require(kind || !feature, "`kinds` cannot leave out column {} of an array", name);
    if (kind && feature) asked[*feature] = *kind;
  }
  return asked;
}

std::vector<double> present_values(const Collection& table, size_t feature) {
  std::vector<double> values = table.values_of(static_cast<int64_t>(feature));
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

// Puts the column's name before any refusal.
void for_each_feature(std::vector<Feature>& features, const std::function<Feature(size_t)>& make) {
  for (size_t index = 0; index < features.size(); ++index) {
    try {
      features[index] = make(index);
    } catch (const Error& error) {
      fail("column {} {}", label_of(features, index), error.what());
    }
  }
}

}  // namespace

std::vector<Column> columns_of(const Collection& table) {
  std::vector<Column> columns;
  for (const Column& column : table.columns)
    columns.push_back({column.name, column.heading, column.feature, {}, column.carried_as});
  if (!columns.empty()) return columns;
  for (const int64_t feature : table.file_order())
    columns.push_back({std::to_string(feature + 1), "", feature});
  return columns;
}

Units fit_units(const Collection& table, const Kinds& kinds) {
  Units units{.features = table.features};
  units.features.resize(table[0].shape()[0]);
  for (int64_t place = 0; place < std::ssize(table.columns); ++place) {
    if (!table.columns[place].carried_as.empty()) units.carried.push_back(place);
  }
  const std::map<size_t, ColumnKind> asked = kinds_of_features(table, kinds);
  for_each_feature(units.features, [&](size_t index) {
    return fit_feature(units.features[index], present_values(table, index),
                       asked.contains(index) ? std::optional(asked.at(index)) : std::nullopt,
                       kinds.inference.value_or(Inference::automatic));
  });
  return units;
}

Units adapted_units(Units units, const Collection& table, const Kinds& kinds) {
  units.features.resize(table[0].shape()[0]);
  const bool takes_names = units.names().empty() && table.has_header;
  for_each_feature(units.features, [&](size_t index) {
    Feature& earlier = units.features[index];
    if (takes_names) earlier.name = table.features[index].name;
    return adapted_feature(earlier, present_values(table, index),
                           kinds.inference.value_or(Inference::automatic));
  });
  return units;
}

void check_kinds_agree(const Collection& table, const Kinds& kinds) {
  if (table.features.empty()) return;
  for (const auto& [index, kind] : kinds_of_features(table, kinds)) {
    const ColumnKind own = table.features[index].kind;
    require(own == kind || own == ColumnKind::constant,
            "the model has column {} as {}, so `kinds` cannot make it {}", label_of(table.features, index),
            own, kind);
  }
}

}  // namespace lehr
