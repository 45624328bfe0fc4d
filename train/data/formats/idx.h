#pragma once

#include <lehr/train/data/array.h>

namespace lehr {

// Whether a file that starts with these four bytes is IDX, the format of MNIST.
bool is_idx(std::string_view start);

RawArray read_idx(FileReader& reader);

}  // namespace lehr
