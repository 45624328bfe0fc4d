#pragma once

#include <lehr/models/inference/sample.h>

namespace lehr {

// Samples the values of a batch where `hidden` is true, given the others, which come back unchanged. `hidden`
// broadcasts against the batch. What the hidden places held is never read. Images larger than the
// model's are filled a window at a time.
Tensor inpaint(const Target& target, const Tensor& examples, const Tensor& hidden, const Key& key,
               std::optional<int64_t> steps = std::nullopt, const OnProgress& on_progress = {});

// The sampler that inpaint uses, and its steps.
Sampling inpainting_sampler(Target target, std::optional<int64_t> steps);

}  // namespace lehr
