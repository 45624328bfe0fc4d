#pragma once

// The ordinary examples that outlier scores are measured against. A run keeps some of its training data for
// that in a file of its own, so that the model file can be shared without giving any away.

#include <lehr/train/data/dataset.h>

namespace lehr {

inline constexpr const char* kOrdinaryFileName = "examples.safetensors";

struct Ordinary {
  Tensor examples;          // in the user's units
  int64_t chosen_from = 0;  // the size of the training data, or 0 if they are the model's own samples

  // Whether the data is that which they were chosen from.
  bool came_from(const Dataset& data) const;
};

Ordinary ordinary_examples(const Dataset& training);
void save_ordinary(const Path& folder, const Ordinary& ordinary);

// Those of the run that `path` names or is the model of. Failing that, the model draws some.
Ordinary ordinary_for(const Model& model, const Path& path);

}  // namespace lehr
