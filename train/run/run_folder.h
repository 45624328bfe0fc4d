#pragma once

#include <lehr/train/data/folders.h>
#include <lehr/train/recipes/recipe_file.h>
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
  // What an earlier run recorded.
  const Settings& recorded() const { return recorded_; }
  const RunFacts& facts() const { return facts_; }

  void write_recipe(const Recipe& recipe) const;

  // Writes the checkpoint and the model.
  void save(const Trainer& trainer) const;
  // That of the last model saved, if there is one and it has one.
  BaseDensity saved_base() const;
  // Takes the trainer to the last checkpoint, if there is one.
  void restore(Trainer& trainer) const;

  // Removes a run that could not take its first step, so that its name is free for another try.
  void discard() const;

 private:
  void lock();

  Path path_;
  Settings recorded_;
  RunFacts facts_;
  bool made_folder_ = false;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_{nullptr, std::fclose};
};

}  // namespace lehr
