#pragma once

#include <lehr/train/recipes/resolve.h>
#include <lehr/train/run/preview.h>

namespace lehr {

struct TrainingRequest {
  std::string recipe;  // these three are as in RecipeRequest
  Settings settings;
  std::string default_model;
  std::optional<Dataset> data;  // in place of the setting
  std::string out;              // a new or empty folder; by default one under runs/
  std::string resume;           // the folder of a run to continue, instead of starting one
  RunFacts machine;             // the device, precision and threads, if the user chose them
  bool profile = false;
};

struct TrainedRun {
  Path model;           // empty on each rank but the first
  std::string profile;  // the time that each kernel took, if that was asked for
  Preview preview;
};

// Tells the listener the kind of each column, and which are not modelled.
void announce_columns(const Units& units, const Collection& data);

// Starts or resumes a run, and takes it to its end. A signal to stop saves it, and then throws Interrupted.
TrainedRun train(const TrainingRequest& request);

}  // namespace lehr
