#pragma once

#include <lehr/ops/tensor.h>
#include <lehr/train/data/array.h>

namespace lehr {

// Goes on from an npy file's first four bytes.
RawArray read_npy(FileReader& reader);

void write_npy(const Path& path, const Tensor& tensor);

}  // namespace lehr
