#pragma once

#include <lehr/train/run/trainer.h>

namespace lehr {

// The files of one training run, which docs/runs.md describes. While this lives, no other process can use the
// folder.
class RunFolder {
 public:
  // Starts a run in a new or empty folder. It can be resumed from the moment that this returns.
  RunFolder(const Path& path, const Recipe& recipe, RunFacts facts);
  // Opens an earlier run. Ranks other than the first may only read it.
  explicit RunFolder(const Path& path);

  const Path& path() const { return path_; }
  const Recipe& recipe() const { return recipe_; }
  const RunFacts& facts() const { return facts_; }
  // The command that continues this run, as a shell would need it.
  std::string resume_command() const;

  void write_recipe(const Recipe& recipe);

  // Writes the checkpoint and the model.
  void save(const Trainer& trainer) const;
  // Takes the trainer to the last checkpoint, if there is one.
  void restore(Trainer& trainer) const;

  // Removes a run that could not take its first step, so that its name is free for another try.
  void discard() const;

 private:
  void lock();

  Path path_;
  Recipe recipe_;
  RunFacts facts_;
  bool made_folder_ = false;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_{nullptr, std::fclose};
};

// Refuses a path that holds anything.
void check_unused(const Path& folder);

// runs/NAME, or the first of runs/NAME-2, runs/NAME-3, … that does not exist.
Path unused_run_path(const std::string& name);

}  // namespace lehr
