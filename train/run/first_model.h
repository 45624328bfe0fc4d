#pragma once

#include <lehr/train/data/dataset.h>
#include <lehr/train/recipes/recipe.h>

namespace lehr {

// The model that a run begins with: new weights from the key, or those of the recipe's `init`.
Model first_model(const Recipe& recipe, const Dataset& data, const Key& key);

// For each of the data's classes, the model's label for it. Empty if the model is not to be told classes.
std::vector<int64_t> labels_for(const Model& model, const Recipe& recipe, const Dataset& data);

}  // namespace lehr
