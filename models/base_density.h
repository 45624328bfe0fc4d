#pragma once

#include <lehr/models/categorical.h>

namespace lehr {

// A mixture of K Gaussians that a network's energy starts from, and then only has to correct. Each is kept by
// its principal axes, so adding noise is adding σ² to their variances, and it is normalised at every level.
struct BaseDensity {
  Tensor log_weights;  // [K]
  Tensor means;        // [K, D]
  Tensor axes;         // [K, D, D], one in each row
  Tensor variances;    // [K, D]
  // D counts the continuous slots alone. Within a component, flags and categories are independent of all
  // else.
  Tensor probabilities;  // [K, G, V]
  CategoricalSlots slots;
  // How much of the correction holds for rows that training did not see, from 0 to 1.
  double trust = 1;

  bool defined() const { return means.defined(); }

  // log p(y, k) as [N, K], for rows with noise of a level that broadcasts against [N, 1].
  Tensor log_joint(const Tensor& rows, const Tensor& sigma) const;
  // −log p(y).
  Tensor energy(const Tensor& rows, const Tensor& sigma) const;
  Tensor draw(int64_t count, double sigma, const Key& key) const;
};

// Half of each.
BaseDensity average_of(const BaseDensity& a, const BaseDensity& b);

// By expectation–maximisation, on standardised rows in a random order. The likelihood of some rows that are
// kept back chooses the number of components, up to `most`, and how far their correlations are shrunk.
BaseDensity fit_base_density(const Tensor& rows, int64_t most, const CategoricalSlots& slots = {});

}  // namespace lehr
