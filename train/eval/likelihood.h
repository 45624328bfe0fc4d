#pragma once

#include <lehr/train/data/dataset.h>
#include <lehr/train/eval/report.h>

namespace lehr {

// What is not given suits the model's cost.
struct AnnealingEffort {
  std::optional<int64_t> chains;
  std::optional<int64_t> steps;
};

// Fills a column with log Z, exact if it is known and by both estimates, and the data's bits per dimension.
void report_log_z(const Model& model, const Dataset& data, const AnnealingEffort& effort, const Key& key,
                  const std::string& column, Report& report);

// Fills a column with the mean of a normalised model's own log p.
void report_likelihood(const Model& model, const Dataset& data, const std::string& column, Report& report);

}  // namespace lehr
