#pragma once

#include <lehr/train/data/collection.h>
#include <lehr/train/data/kinds.h>

namespace lehr {

// A table's columns, without their text. Those of an array are named by position.
std::vector<Column> columns_of(const Collection& table);

// Infers the kinds that neither the file nor `kinds` has decided, and fits each column's encoding.
Units fit_units(const Collection& table, const Kinds& kinds);

// For fine-tuning. Weights only make sense under the encoding that they were trained with, so that stays,
// but the table's values become valid ones.
Units adapted_units(Units units, const Collection& table, const Kinds& kinds);

// Refuses to give other kinds to a table that was read for a model.
void check_kinds_agree(const Collection& table, const Kinds& kinds);

}  // namespace lehr
