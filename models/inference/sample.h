#pragma once

#include <lehr/models/samplers/registry.h>

namespace lehr {

// A batch of this shape, in the encoding of the target's model.
Samples sample_encoded(const Target& target, const Shape& batch, const Key& key, const Sampling& sampling);

// Samples in the user's units. Both throw if a chain diverges. A single model with classes, if given none,
// draws each sample's class as often as training saw it.
Samples draw_samples(const Target& target, int64_t count, const Key& key, const Sampling& sampling = {});
Tensor sample(const Model& model, int64_t count, const Key& key, std::optional<int64_t> steps = std::nullopt,
              const OnProgress& on_progress = {});

}  // namespace lehr
