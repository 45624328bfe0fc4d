#pragma once

#include <lehr/autodiff/compile.h>
#include <lehr/train/data/batches.h>
#include <lehr/train/optim/adam.h>
#include <lehr/train/recipes/recipe.h>

namespace lehr {

struct StepReport {
  int64_t step = 0;
  double loss = 0;  // the mean since the last report
  double gradient_norm = 0;
  double rate = 0;
};

// A model in training, in memory. Each step is one compiled program: noise, loss, gradients and update.
// It learns from all the data that it is given: holding some out is the caller's job.
class Trainer {
 public:
  Trainer(const Recipe& recipe, const Dataset& data, const CompileOptions& options = {});
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  void step();
  int64_t steps_done() const { return steps_done_; }

  // Throws if a loss or gradient has not been finite, naming the step and the op that began it. The weights
  // are then those from before that step.
  void check_health() const;
  StepReport report();

  // The moving average of the weights, which is the model to use.
  Model model() const;
  NamedTensors averaged_weights() const { return adam_.averaged_weights(); }

  // All that a later trainer needs to go on exactly as this one would.
  NamedTensors state() const;
  void restore(const NamedTensors& saved);

  ProgramStats stats() const { return step_.stats(); }

 private:
  ValueAnd<Tensors> loss_on(const Tensor& batch) const;
  std::string first_non_finite_op(int64_t step) const;
  void learn_from(const Tensor& batch) const;
  std::map<std::string, Variable> variables() const;

  Recipe recipe_;
  Key key_;
  Model model_;
  Adam adam_;
  std::unique_ptr<Batches> batches_;
  Variable loss_total_;
  Variable loss_count_;
  Variable gradient_norm_;
  CompiledFunction<void(const Tensor&)> step_;
  int64_t steps_done_ = 0;
};

}  // namespace lehr
