#pragma once

#include <lehr/models/feature.h>

namespace lehr {

// A list with an object for each feature, which has the fields that differ from a plain real's.
std::string features_to_json(const std::vector<Feature>& features);
std::vector<Feature> features_from_json(const std::string& text);

}  // namespace lehr
