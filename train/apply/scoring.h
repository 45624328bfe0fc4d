#pragma once

// The jobs that give each example a number. If `out` is empty they write no file, and return the CSV instead.

#include <lehr/train/apply/request.h>

namespace lehr {

struct EnergyRequest : FileRequest {
  std::string gradient;  // an npy file for each energy's gradient
  std::string label;
  std::optional<double> sigma;
};

struct OutlierRequest : FileRequest {
  std::string score;
  std::string outlier_class;
};

// How well scores tell the examples with one label from the rest.
struct Detection {
  double auroc = 0;
  std::string label;
  int64_t outliers = 0;
};

struct Scores {
  std::vector<float> values;
  std::string csv;
  std::optional<Detection> detection;  // if labels say which examples are outliers
};

Scores energies_of_file(const EnergyRequest& request);
Scores outliers_of_file(const OutlierRequest& request);

}  // namespace lehr
