#pragma once

#include <lehr/train/data/writers.h>

namespace lehr {

// A cell whose value has not changed keeps its text. Any other gets its column's spelling.
std::unique_ptr<ExampleWriter> make_table_writer(const Output& out, const Collection& like);

}  // namespace lehr
