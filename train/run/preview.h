#pragma once

#include <lehr/train/run/loop.h>

namespace lehr {

// What a finished run drew. A path is empty if that picture was not drawn.
struct Preview {
  Path samples;
  Path denoising;
  std::string denoised;           // such as "500 test images"
  std::map<double, double> psnr;  // of blind denoising, in dB, at each σ
};

// Call it once the trainer is gone, so that its memory is free.
Preview preview(const Recipe& recipe, const DataSplit& data, const Path& folder);

}  // namespace lehr
