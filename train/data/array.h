#pragma once

#include <lehr/models/files/file_io.h>
#include <lehr/ops/shape.h>

namespace lehr {

struct NumberType {
  char kind = 'u';  // as NumPy has it: u, i, f or b
  int bytes = 1;
  bool big_endian = false;
};

// Numbers in row-major order, still in the type that the file had.
struct RawArray {
  Shape shape;
  NumberType type;
  std::string bytes;

  // Converts the elements from `first` on.
  void read(int64_t first, std::span<double> values) const;

  // Axis i of the result is axis order[i] of this.
  RawArray transposed(const Axes& order) const;
};

// Reads the data that a header has described, which must end the file.
RawArray read_elements(FileReader& reader, const Shape& shape, NumberType type);

// npy or IDX, gzipped or not, told apart by their first bytes.
RawArray read_array(const Path& path);

}  // namespace lehr
