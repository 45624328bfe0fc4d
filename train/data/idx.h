#pragma once

#include <lehr/train/data/array.h>

namespace lehr {

// Goes on from an IDX file's first four bytes, of which the last two are these.
RawArray read_idx(FileReader& reader, unsigned char type_code, unsigned char rank);

}  // namespace lehr
