#pragma once

#include <lehr/train/cli/commands.h>

namespace lehr {

// Of a run's own files, this is the one whose name a result could take and that cannot be made again.
Path metrics_beside(const Path& model);

// The files that a command's result must not replace.
std::vector<Path> inputs_of(const ModelCommand& command, const std::string& another = "");

}  // namespace lehr
