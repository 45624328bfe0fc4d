#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

// What the jobs that take a model to a file have in common.
struct FileRequest {
  std::string model;  // a run folder, a model file or a shipped model's name
  std::string in;
  std::string out;
  DataOptions reading;

  // The files that a result must not replace.
  std::vector<Path> inputs(const std::string& another = "") const;
};

}  // namespace lehr
