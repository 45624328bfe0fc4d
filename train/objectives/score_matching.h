#pragma once

// Objectives that add no noise. They hold E's second derivatives, so training takes its third.

#include <lehr/train/objectives/objective.h>

namespace lehr {

// Score matching (Hyvärinen): ‖∇E‖²/2 − tr ∇²E. It takes a backward pass for each dimension.
Tensor sm_loss(const Energy& energy, const Tensor& clean, const Key& key);

// Refuses examples that are too large for that.
void check_sm_size(const Shape& example);

// Sliced score matching (Song, Garg, Shi and Ermon): (v·∇E)²/2 − v·∇²E·v, for v of random signs.
Tensor ssm_loss(const Energy& energy, const Tensor& clean, const Key& key);

// The same with the first term's expectation, ‖∇E‖²/2, in its place.
Tensor ssm_vr_loss(const Energy& energy, const Tensor& clean, const Key& key);

}  // namespace lehr
