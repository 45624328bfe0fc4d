#pragma once

#include <lehr/train/optim/optimizer.h>

namespace lehr {

struct AdamOptions {
  double beta1 = 0.9;
  double beta2 = 0.95;
  double epsilon = 1e-8;
  // As in OptimizerOptions.
  double clip = 0;
  double average = 0.999;
  double weight_decay = 0;
};

// Adam (Kingma and Ba). With weight decay it is AdamW.
struct Adam : Optimizer {
  explicit Adam(const Parameters& parameters, const AdamOptions& options = {});
};

}  // namespace lehr
