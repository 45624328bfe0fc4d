#pragma once

#include <lehr/train/run/loop.h>

namespace lehr {

// Draws a finished run's samples and denoising. Call it once the trainer is gone, so that its memory is free.
void preview(const DataSplit& data, const RunFolder& folder);

}  // namespace lehr
