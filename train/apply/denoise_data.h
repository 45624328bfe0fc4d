#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

// Data as this model denoises or inpaints it: images stay whole, and may be of any size if it takes that.
Dataset load_for_restoring(const Path& path, const Model& model, const DataOptions& reading);

// The noise level of each example, by a noise-conditioned model: an image's is the median over some pieces of
// it, and the rows of a table share one.
std::vector<float> estimate_noise(const Model& model, const Dataset& data);

// Hands on each denoised example in its own shape, in order. Large images go through in tiles, and a grey
// model takes colour channel by channel. `sigmas` has a level for each example.
void denoise_data(const Model& model, const Dataset& data, const std::vector<float>& sigmas,
                  const std::function<void(const Example&)>& receive);

// For denoise_data: the given level, or else the estimated ones, or the model's own.
std::vector<float> noise_levels_of(const Model& model, const Dataset& data, std::optional<double> given);

}  // namespace lehr
