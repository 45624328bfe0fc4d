#pragma once

#include <lehr/models/inference/sample.h>

namespace lehr {

struct SamplingRequest {
  std::vector<std::string> models;
  std::vector<double> weights;  // one for each model, or none
  std::string out = "samples.png";
  std::string label;
  int64_t count = 64;
  double temperature = 1;
  Sampling sampling;
  int64_t seed = 0;
  bool profile = false;
};

struct SamplingResult {
  Samples samples;  // in the user's units
  std::string sampler;
  std::string profile;  // the time that each kernel took, if that was asked for
};

// Draws samples and writes them to `out`, unless that is empty. Ranks share the work, and the first writes.
SamplingResult sample_models(const SamplingRequest& request);

}  // namespace lehr
