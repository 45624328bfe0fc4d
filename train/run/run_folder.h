#pragma once

#include <lehr/train/run/trainer.h>

namespace lehr {

// The files of one training run. While this lives, no other process can use the folder.
class RunFolder {
 public:
  // Starts a run in a new or empty folder.
  RunFolder(const Path& path, const Recipe& recipe, const Dataset& data);
  // Opens an earlier run.
  explicit RunFolder(const Path& path);

  const Path& path() const { return path_; }
  Recipe recipe() const;

  // Writes the model and the checkpoint.
  void save(const Trainer& trainer) const;
  // Goes back to the last checkpoint, in the trainer and in the metrics.
  void restore(Trainer& trainer, const Dataset& data) const;

  void log(const StepReport& report) const;

 private:
  void lock();

  Path path_;
  std::shared_ptr<void> lock_;
};

// Refuses a path that holds anything.
void check_unused(const Path& folder);

// runs/NAME, or the first of runs/NAME-2, runs/NAME-3, … that does not exist.
Path unused_run_path(const std::string& name);

}  // namespace lehr
