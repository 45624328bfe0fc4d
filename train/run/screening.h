#pragma once

#include <lehr/train/apply/scoring.h>

namespace lehr {

// outliers_of_file, for which the request need name no model. It then learns the table by the default recipe,
// in memory, and ranks its rows.
Scores find_outliers(const OutlierRequest& request);

}  // namespace lehr
