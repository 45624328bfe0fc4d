#pragma once

#include <lehr/autodiff/transforms.h>
#include <lehr/models/parameters.h>

namespace lehr {

struct OptimizerOptions {
  double clip = 0;  // the largest norm of all gradients together; 0 or ∞ for no limit
  // The decay of the weights' exponential moving average (EMA), which starts lower to forget the first steps.
  double average = 0.999;
  // A step takes this share of each weight, times the rate, apart from the gradient (Loshchilov and Hutter).
  double weight_decay = 0;
};

// What optimisers share: gradient clipping, weight decay, a moving average of the weights, and a guard
// against values that are not finite. Compiled, an update is one pass over each weight.
class Optimizer {
 public:
  struct Rule {
    std::vector<std::string> moments;  // the names of what it keeps for each weight, starting from zero
    // Gives the amount to subtract from a weight, and advances its moments. `t` counts updates from 1.
    std::function<Tensor(const Tensor& gradient, Tensors& moments, const Tensor& t, const Tensor& rate)> step;
  };

  Optimizer(const Parameters& parameters, Rule rule, const OptimizerOptions& options = {});

  // Takes what value_and_grad gives, and returns the gradients' norm before clipping. Once that or the loss
  // has not been finite, this and all later updates change nothing, and steps() stops counting.
  Tensor update(const ValueAnd<Tensors>& loss, const Tensor& rate) const;

  // The updates applied so far, as an i64 scalar.
  Tensor steps() const { return steps_; }
  Tensor is_healthy() const { return healthy_; }

  NamedTensors averaged_weights() const;

  // Everything that changes, the weights included, by name.
  std::map<std::string, Variable> state() const;

 private:
  struct Slot {
    std::string name;
    Variable weight;
    Variable average;
    Variables moments;
  };

  Rule rule_;
  OptimizerOptions options_;
  std::vector<Slot> slots_;
  Variable steps_;
  Variable healthy_;
};

// Refuses a decay that is not from 0 up to 1.
void check_decay(const char* name, double decay);

}  // namespace lehr
