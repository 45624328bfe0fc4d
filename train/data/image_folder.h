#pragma once

#include <lehr/train/data/collection.h>

namespace lehr {

// What becomes of images' sizes as they are read.
struct SizeRule {
  bool may_differ = false;
  std::optional<Shape> shrink_to;  // H,W
};

// Every PNG and JPEG under a folder, in natural order. If all are in subfolders, those name their classes.
Collection read_image_folder(const Path& folder, const SizeRule& rule);

// Whether `train` or `eval` wrote it. Its pictures are results, not data.
bool is_run_folder(const Path& folder);

Collection collect_image(const std::string& name, const RawArray& pixels);

}  // namespace lehr
