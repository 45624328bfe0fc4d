#pragma once

#include <lehr/ops/compile/batch.h>
#include <lehr/ops/compile/program.h>

#include <optional>

namespace lehr::cpu {

// A step that takes slices of the batch through all of the split's members, or nothing if the batch is best
// left whole.
std::optional<Step> make_batch_loop(const Graph& graph, const BatchSplit& split,
                                    const CompileOptions& options);

}  // namespace lehr::cpu
