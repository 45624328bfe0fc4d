#pragma once

// Models whose densities are known exactly.

#include <support/testing.h>

namespace lehr::testing {

// Two Gaussians on a line: a share of 0.2 at −2 and the rest at 2, each of deviation 0.3.
inline Model unequal_mixture(bool noise_input) {
  Model model({.name = "mixture",
               .example = {1},
               .width = 2,
               .noise_input = noise_input,
               .mean = 1.2,
               .deviation = 1.63},
              Parameters({{"log_weights", log(tensor({0.6, 2.4}))},
                          {"offsets", tensor({-3.2, 0.8}, {2, 1})},
                          {"log_variances", full({2, 1}, std::log(0.09))}}));
  if (!noise_input) model.parametrization = Density();
  return model;
}

// In the plane, with mean (1, −1) and covariance [[1, 0.6], [0.6, 1]].
inline Model correlated_gaussian(bool noise_input) {
  // This mirror swaps the first axis with the diagonal.
  const double turn = std::sqrt(0.5);
  Model model({.name = "gaussian", .example = {2}, .width = 1, .noise_input = noise_input},
              Parameters({{"mean", tensor({1, -1})},
                          {"log_variance", log(tensor({1.6, 0.4}))},
                          {"mirrors", tensor({1 - turn, -turn}, {1, 2})}}));
  if (!noise_input) model.parametrization = Density();
  return model;
}

inline Tensor covariance_of(const Tensor& rows) {
  const Tensor centred = rows - mean(rows, 0);
  return matmul(transpose(centred), centred) / static_cast<double>(rows.size(0));
}

// Each value is within four standard errors of what is expected.
inline void check_within_error(const Tensor& found, const Tensor& expected, double deviation, int64_t draws) {
  INFO(fmt::format("{}", found));
  CHECK(max(abs(found - expected)).item() < 4 * deviation / std::sqrt(draws));
}

}  // namespace lehr::testing
