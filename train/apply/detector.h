#pragma once

#include <lehr/train/apply/ordinary.h>

namespace lehr {

struct Outliers {
  std::vector<float> scores;    // higher for stranger examples
  std::vector<float> p_values;  // the share of ordinary examples that score as high
  // For each row of a table, the features that are most to blame, worst first.
  std::vector<std::vector<int64_t>> blame;
};

// Anomaly detection. `score` is one of outlier_score's, or is empty for the best combination: for tables the
// energy and the distance to the nearest ordinary rows, and for images a score that catches those that are
// too simple as well. Data that the ordinary examples were chosen from is taken to hold its outliers among
// them.
Outliers detect_outliers(const Model& model, const Ordinary& ordinary, const Dataset& data,
                         const std::string& score = "");

}  // namespace lehr
