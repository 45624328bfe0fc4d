#pragma once

#include <lehr/models/files/file_io.h>
#include <lehr/train/data/options.h>
#include <lehr/train/eval/report.h>

namespace lehr {

struct EvaluationRequest {
  std::vector<std::string> models;
  std::string data;
  std::string training_data;      // `data` stands in for it if it is empty
  std::string out;                // a new or empty folder; by default one under runs/
  std::vector<std::string> only;  // some of denoising, samples, likelihood and log-z
  std::vector<double> sigmas;
  std::optional<int64_t> count;  // of samples
  std::string sampler;
  std::optional<int64_t> steps;
  std::optional<int64_t> ais_steps;
  std::optional<int64_t> ais_chains;
  DataOptions reading;
  int64_t seed = 0;
};

struct Evaluation {
  Report report;
  Path json;  // the pictures are beside it
};

Evaluation evaluate_models(const EvaluationRequest& request);

}  // namespace lehr
