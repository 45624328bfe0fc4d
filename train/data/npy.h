#pragma once

#include <lehr/ops/tensor.h>
#include <lehr/train/data/array.h>

namespace lehr {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

RawArray read_npy(FileReader& reader);

// What goes before the row-major values.
std::string npy_header(const Shape& shape, NumberType type);

NumberType number_type_of(DType dtype);

void write_npy(const Path& path, const Tensor& tensor);

}  // namespace lehr
