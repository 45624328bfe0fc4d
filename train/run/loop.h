#pragma once

#include <lehr/train/run/run_folder.h>

namespace lehr {

struct DataSplit {
  Dataset training;
  Dataset held_out;
};

DataSplit hold_out(const Dataset& data, const Recipe& recipe);

// Trains to the last step of its recipe, logging and saving there. A signal to stop saves, and then
// throws Interrupted.
void train_to_end(Trainer& trainer, const DataSplit& data, const RunFolder& folder);

// What each rank but the first does meanwhile. It writes nothing.
void follow_to_end(Trainer& trainer);

}  // namespace lehr
