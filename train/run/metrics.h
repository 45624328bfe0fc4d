#pragma once

#include <lehr/train/data/folders.h>
#include <lehr/train/run/tensorboard.h>
#include <lehr/train/run/trainer.h>

namespace lehr {

// A run's metrics.csv and its TensorBoard events.
class Metrics {
 public:
  // Drops whatever an interrupted run logged after its checkpoint at `steps_done`.
  Metrics(const Path& folder, std::vector<std::string> held_out_columns, int64_t steps_done);

  // `held_out` has a loss for each of those columns, or is empty.
  void log(const StepReport& report, const std::vector<double>& held_out) const;
  void log_samples(int64_t step, const Tensor& picture) const { events_.add_image(step, "samples", picture); }
  void flush() const { flush_to_disk(path_); }

 private:
  Path path_;
  std::vector<std::string> columns_;  // after the step
  EventFile events_;
};

}  // namespace lehr
