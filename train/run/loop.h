#pragma once

#include <lehr/train/run/run_folder.h>

namespace lehr {

// Trains to the recipe's last step, logging and saving in the folder. SIGINT and SIGTERM save, and then
// throw.
void train_to_end(Trainer& trainer, const Recipe& recipe, const RunFolder& folder);

}  // namespace lehr
