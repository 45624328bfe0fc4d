#pragma once

#include <lehr/models/model.h>

namespace lehr {

// A function from a batch in the user's units to one score each, higher for stranger examples. The model must
// outlive it. An empty name picks the score that measured best for such a model.
//
//   energy     E(x)
//   gradient   the mean square of σ·∇E(x), over several σ if the model takes noise
//   denoising  the squared error, over σ², left after adding noise of several σ and removing it
Function outlier_score(const Model& model, const std::string& name = "");

}  // namespace lehr
