#pragma once

#include <lehr/autodiff/random.h>
#include <lehr/models/gaps/mixture.h>

namespace lehr {

// More rows of this many values than this would cost time and add little.
int64_t rows_for_mixture(int64_t dimensions);

// Expectation–maximisation (EM) with missing data, on standardised rows in a random order. The result is the
// average of mixtures of 1 to 32 components, which imputes better than the best of them does.
GaussianMixture fit_mixture(const Tensor& rows, const Key& key);

}  // namespace lehr
