#pragma once

// Between the rows of a table, in which NaN marks a gap, and a model's mixture.

#include <lehr/models/model.h>

namespace lehr {

// The encoded rows that the mixture is conditioned on. They are held within the support, so that one gross
// error or unseen word does not carry the other cells away with it.
Tensor evidence_of(const Model& model, const Tensor& rows);
// The valid values for encoded rows, again within the support.
Tensor valid_values(const Model& model, const Tensor& encoded);

// `count` conditional draws for each encoded row, one row's after the other's.
Tensor draws_from(const GaussianMixture& mixture, const Tensor& evidence, const Tensor& responsibilities,
                  int64_t count, const Key& key);

// Each row `count` times over.
Tensor repeat_rows(const Tensor& rows, int64_t count);

}  // namespace lehr
