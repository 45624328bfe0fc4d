#pragma once

// The folders that runs and evaluations write into.

#include <lehr/models/files/file_io.h>

namespace lehr {

inline constexpr const char* kRecipeFileName = "recipe.toml";
inline constexpr const char* kMetricsFileName = "metrics.csv";
inline constexpr const char* kLockFileName = ".lock";

// What a killed process leaves behind, such as recipe.toml.1234.partial.
bool is_leftover(const Path& file);

// Refuses a path that holds anything.
void check_unused(const Path& folder);

// runs/NAME, or the first of runs/NAME-2, runs/NAME-3, … that does not exist.
Path unused_run_path(const std::string& name);

// Of a run's own files, this is the one whose name a result could take and that cannot be made again.
Path metrics_beside(const Path& model);

}  // namespace lehr
