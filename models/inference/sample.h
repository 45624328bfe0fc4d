#pragma once

#include <lehr/models/inference/hamiltonian.h>
#include <lehr/models/inference/target.h>

namespace lehr {

struct Sampling {
  std::string sampler;           // the target's default if empty
  std::optional<int64_t> steps;  // the sampler's default if not given
  int leapfrogs = 10;            // in a step of hmc
  OnProgress on_progress;
};

struct Samples {
  Tensor values;
  std::optional<ChainReport> report;  // from mala and hmc
};

struct SamplerKind {
  std::string_view name;
  std::string_view summary;
  int64_t steps;
  int64_t gradients_in_a_step;
  // From unit noise to encoded samples.
  Samples (*run)(const Target&, const Tensor& noise, const Key&, const Sampling&);
};

std::span<const SamplerKind> samplers();
const SamplerKind& find_sampler(const std::string& name);

// With the defaults filled in. Refuses a sampler that makes no sense for the target.
Sampling resolved(const Target& target, Sampling sampling);

// A batch of this shape, in the encoding of the target's model.
Samples sample_encoded(const Target& target, const Shape& batch, const Key& key, const Sampling& sampling);

// Samples in the user's units. Both throw if a chain diverges. A single model with classes, if given none,
// draws each sample's class as often as training saw it.
Samples draw_samples(const Target& target, int64_t count, const Key& key, const Sampling& sampling = {});
Tensor sample(const Model& model, int64_t count, const Key& key, std::optional<int64_t> steps = std::nullopt,
              const OnProgress& on_progress = {});

}  // namespace lehr
