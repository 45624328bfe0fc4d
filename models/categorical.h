#pragma once

#include <lehr/autodiff/random.h>

namespace lehr {

struct Units;

// The slots of encoded rows that stand for G flags and categories of up to V values. Each slot is off or on,
// under the Gaussian noise that dequantises it, so their density is known exactly given each value's
// probability. A table without any has no tensors here.
struct CategoricalSlots {
  Tensor continuous;  // the places of the other slots in a row
  Tensor discrete;    // and of these
  Tensor raised;  // [G, V]: which of the latter each value turns on; their count for none, and one more for
                  // no value
  Tensor levels;  // [3, discrete]: off, on, and the noise's standard deviation

  bool any() const { return discrete.defined(); }
  Tensor continuous_part(const Tensor& rows) const;
  // Rows from their two parts.
  Tensor joined(const Tensor& continuous_values, const Tensor& discrete_values) const;

  // Each value's share of each row, as [N, G, V].
  Tensor values_in(const Tensor& rows) const;
  // The slots without noise, for such shares.
  Tensor slots_of(const Tensor& values) const;
  // [N, K], under more noise of a level that broadcasts against [N, 1], for K sets of probabilities [K, G,
  // V].
  Tensor log_likelihood(const Tensor& rows, const Tensor& sigma, const Tensor& probabilities) const;
  Tensor draw(int64_t count, double sigma, const Tensor& probabilities, const Key& key) const;
};

CategoricalSlots categorical_slots(const Units& units);

}  // namespace lehr
