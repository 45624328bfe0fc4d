#pragma once

// Both take a column's values without its gaps. A refusal reads on from the column's name.

#include <lehr/train/data/kinds.h>

namespace lehr {

// `read` is what the file's text has decided.
Feature fit_feature(const Feature& read, const std::vector<double>& values, std::optional<ColumnKind> asked,
                    Inference inference);

// The same encoding, under which these values are valid too.
Feature adapted_feature(Feature feature, std::vector<double> values, Inference inference);

}  // namespace lehr
