#pragma once

// The jobs that give each example a number. If `out` is empty they write no file, and return the CSV instead.

#include <lehr/train/apply/detector.h>
#include <lehr/train/apply/request.h>
#include <lehr/train/data/output.h>

namespace lehr {

struct EnergyRequest : FileRequest {
  std::string gradient;  // an npy file for each energy's gradient
  std::string label;
  std::optional<double> sigma;
};

struct DensityRequest : FileRequest {
  std::optional<double> sigma;
};

struct OutlierRequest : FileRequest {
  std::string score;
  std::string outlier_class;
  int64_t seed = 0;  // of training, if there is no model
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
Scores densities_of_file(const DensityRequest& request);
Scores outliers_of_file(const OutlierRequest& request);

// The parts of the last, for a model that is not in a file. The first two refuse what they can before any
// long work. The label is that of the true outliers, if the labels say.
std::optional<Output> output_for_scores(const FileRequest& request);
std::optional<int64_t> outlier_label(const Labels& labels, const std::string& name);
Scores report_outliers(const Model& model, const Ordinary& ordinary, const Dataset& data,
                       const OutlierRequest& request, const std::optional<Output>& out);

}  // namespace lehr
