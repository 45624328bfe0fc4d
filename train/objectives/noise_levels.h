#pragma once

#include <lehr/autodiff/random.h>

namespace lehr {

enum class Spacing : std::uint8_t { geometric, linear, log_normal };

// The noise that training adds to the examples of a batch.
struct NoiseLevels {
  double lowest = 0.1;
  double highest = 3;
  Spacing spacing = Spacing::geometric;
  // Of a log-normal σ, which is then held within the range.
  double median = 0.5;
  double log_deviation = 1.3;
  // If defined, these are the levels, and none are drawn.
  Tensor given;

  // Refuses values that make no sense.
  void check() const;

  // For a position from 0 to 1 in the range.
  Tensor at(const Tensor& position) const;

  // One for each example. Each place in the batch keeps its own level from step to step, but a batch of one
  // draws it afresh.
  Tensor fixed_for(const Tensor& batch, const Key& key) const;
  // Each place draws from its own stretch of the range, so that every level occurs.
  Tensor drawn_for(const Tensor& batch, const Key& key) const;
};

// Where each example stands in the whole batch, of which the key may be for a part.
Tensor places_in(const Tensor& batch, const Key& key);
double whole_size(const Tensor& batch, const Key& key);

}  // namespace lehr
