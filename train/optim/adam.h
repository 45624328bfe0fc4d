#pragma once

#include <lehr/autodiff/transforms.h>
#include <lehr/models/parameters.h>

namespace lehr {

struct AdamOptions {
  double beta1 = 0.9;
  double beta2 = 0.95;
  double epsilon = 1e-8;
  double clip = 0;  // the largest norm of all gradients together; 0 for no limit
  double average =
      0.999;  // the decay of the weights' moving average, which starts lower to forget the first steps
};

// Adam (Kingma and Ba), with gradient clipping and a moving average of the weights. Compiled, an update is
// one pass over each weight.
class Adam {
 public:
  explicit Adam(const Parameters& parameters, const AdamOptions& options = {});

  // Takes what value_and_grad gives, and returns the gradients' norm before clipping. Once that or the loss
  // has not been finite, this and all later updates change nothing, and steps() stops counting.
  Tensor update(const ValueAnd<Tensors>& loss, const Tensor& rate) const;

  // The updates applied so far, as an i64 scalar.
  Tensor steps() const { return steps_; }

  NamedTensors averaged_weights() const;

  // Everything that changes, the weights included, by name.
  std::map<std::string, Variable> state() const;

 private:
  struct Slot {
    std::string name;
    Variable weight;
    Variable mean;
    Variable square;
    Variable average;
  };

  AdamOptions options_;
  std::vector<Slot> slots_;
  Variable steps_;
  Variable healthy_;
};

}  // namespace lehr
