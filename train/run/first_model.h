#pragma once

#include <lehr/train/data/dataset.h>
#include <lehr/train/recipes/recipe.h>

namespace lehr {

// The model that a run begins with: new weights from the key, or those of the recipe's `init`.
Model first_model(const Recipe& recipe, const Dataset& data, const Key& key);

}  // namespace lehr
