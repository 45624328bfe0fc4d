#pragma once

#include <lehr/autodiff/compile.h>
#include <lehr/train/data/batches.h>
#include <lehr/train/recipes/recipe.h>
#include <lehr/train/run/buckets.h>
#include <lehr/train/run/gap_draws.h>

namespace lehr {

struct StepReport {
  int64_t step = 0;
  double loss = 0;  // the mean since the last report
  double gradient_norm = 0;
  double rate = 0;
};

// What a run can give its trainer besides.
struct RunContext {
  std::optional<Dataset> validation;
  // That of a saved model, since fitting it again under another thread count could give another.
  BaseDensity base;
};

// A model in training, in memory. It learns from all the data that it is given: holding some out is the
// caller's job.
//
// A step is one compiled program: noise, loss, gradients and update. If ranks share the batch, or it is taken
// in parts, one program gives each part's share of the gradients and another applies their sum.
class Trainer {
 public:
  Trainer(const Recipe& recipe, const Dataset& data, const CompileOptions& options = {},
          RunContext context = {});
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  // Every rank must call it. If it does not fit in memory, it takes the batch in more parts.
  void step();
  int64_t steps_done() const { return steps_done_; }
  int64_t parts() const { return parts_; }

  // Throws if a loss or gradient has not been finite, naming the step and the op that began it. The weights
  // are then those from before that step.
  void check_health() const;
  StepReport report();

  const Recipe& recipe() const { return recipe_; }
  // With the weights as the last step left them.
  const Model& in_training() const { return model_; }
  // With their exponential moving average (EMA), and normalised if the objective allows: the model to use.
  Model model() const;
  // The same, without the measurements that only densities need.
  Model model_to_sample() const;
  NamedTensors averaged_weights() const { return optimizer_.averaged_weights(); }

  // Early stopping. Given the validation loss of the EMA, it keeps the best weights so far, and the model has
  // those for as long as the latest are clearly worse.
  void validate(double loss);
  // The step that the model is from, if that is not the last.
  std::optional<int64_t> stopped_early() const;

  // All that a later trainer needs to go on exactly as this one would.
  NamedTensors state() const;
  void restore(const NamedTensors& saved);

  ProgramStats stats() const { return whole_step_.stats(); }

 private:
  // Examples without gaps, and their labels if the model takes them. `batches` reads these rows of each
  // batch.
  Tensors batch_for(Batches& batches, Rows rows, int64_t step) const;
  // The loss, each weight's gradient, and each change to the objective's state. Over parts, these add up.
  Tensors loss_and_gradients(const Tensors& batch, const std::optional<Key::Part>& part) const;
  void update(const Tensors& terms) const;
  Tensors summed_over_parts(const Tensors& batch) const;
  std::string first_non_finite_op(int64_t step) const;
  std::map<std::string, Variable> variables() const;

  Recipe recipe_;
  Dataset data_;
  std::optional<Dataset> validation_;
  Key key_;
  Model model_;
  std::vector<int64_t> labels_;  // see labels_for
  Tensor replaced_columns_;      // those that are learnt as unit noise, if any
  Optimizer optimizer_;
  Parameters objective_state_;
  Objective objective_;
  Rows rows_;  // this rank's
  int64_t parts_;
  std::unique_ptr<Batches> batches_;
  std::unique_ptr<GapDraws> gap_draws_;  // if the data has gaps
  Buckets buckets_;
  Variable loss_total_;
  Variable loss_count_;
  Variable gradient_norm_;
  CompiledFunction<void(const Tensors&)> whole_step_;
  CompiledFunction<Tensors(const Tensors&)> part_step_;
  CompiledFunction<void(const Tensors&)> update_step_;
  int64_t steps_done_ = 0;
  NamedTensors best_;  // the weights, if any have been validated
  double best_loss_ = 0;
  double latest_loss_ = 0;
  int64_t best_step_ = 0;
};

}  // namespace lehr
