#pragma once

#include <lehr/models/samplers/chains.h>
#include <lehr/models/samplers/diagnostics.h>
#include <lehr/models/samplers/target.h>

namespace lehr {

struct Sampling {
  std::string sampler;           // the target's default if empty
  std::optional<int64_t> steps;  // the sampler's default if not given
  Settings options;              // the sampler's own
  OnProgress on_progress;
};

struct Samples {
  Tensor values;
  std::optional<ChainReport> report;  // of Markov chains
};

struct SamplerKind {
  std::string name;
  std::string summary;
  // From unit noise to encoded samples.
  std::function<Samples(const Target&, const Tensor& noise, const Key&, const Sampling&)> run;
  int64_t steps = 1000;
  int64_t gradients_in_a_step = 1;
  // Why it does not suit a target, such as "needs …", or nothing if it does.
  std::function<std::string(const Target&)> objection = [](const Target&) { return ""; };
  Options options;
};

}  // namespace lehr
