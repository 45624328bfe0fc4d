#pragma once

#include <lehr/models/samplers/target.h>
#include <lehr/train/apply/masks.h>

namespace lehr {

struct Inpainting {
  int64_t completions = 1;
  std::optional<int64_t> steps;
};

// Hands on each example's completions in its own shape, in order. A grey model fills in a colour image's
// brightness, and the hues come from around the hole. Values may be missing where they are hidden.
void inpaint_data(const Target& target, const Dataset& data, const Masks& masks, const Inpainting& options,
                  const Key& key, const std::function<void(const Example&)>& receive);

}  // namespace lehr
