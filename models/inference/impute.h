#pragma once

// Missing values in a table. Rows are in the user's units, NaN marks a gap, and every other cell comes back
// as it was. None of this can be compiled. A model without a mixture uses its energy alone, which is much
// slower.

#include <lehr/models/model.h>
#include <lehr/models/samplers/chains.h>

namespace lehr {

// The best estimate: the conditional mean as a valid value, or the likeliest flag or category.
Tensor impute(const Model& model, const Tensor& rows, const Key& key = Key(0),
              const OnProgress& on_progress = {});

// Multiple imputation: `count` conditional draws for each row, one row's after the other's.
Tensor draw_completions(const Model& model, const Tensor& rows, int64_t count, const Key& key,
                        const OnProgress& on_progress = {});

// For scoring, by the mixture alone: the values with which each row looks most ordinary. That is a mode,
// where the mean may lie between clusters. Images come back as they are.
Tensor with_gaps_filled(const Model& model, const Tensor& rows);
// For measures of the whole distribution: a draw instead.
Tensor with_gaps_drawn(const Model& model, const Tensor& rows, const Key& key);

}  // namespace lehr
