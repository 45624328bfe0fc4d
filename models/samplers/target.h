#pragma once

#include <lehr/models/model.h>

namespace lehr {

struct Expert {
  Model model;
  double weight = 1;
};

// What a sampler draws from: one model, or the product of several, each raised to its weight. Its energies
// and levels are for examples in the encoding of `model`.
struct Target {
  Target(Model only) : Target({{std::move(only)}}, "") {}
  // `label` names a class for the experts that have classes, unless it is empty.
  Target(const std::vector<Expert>& experts, const std::string& label, double temperature = 1);

  // With this change made to each of its energies.
  Target transformed(const std::function<Energy(const Energy&)>& change) const;

  // A Gaussian with the data's moments under noise of level σ, made from unit noise.
  Tensor gaussian_start(const Tensor& unit_noise, double sigma = 0) const;

  // Whether the table's own mixture is a fair start for Markov chains. It has the weights of modes that lie
  // apart, which only an energy that is told the noise level can give by annealing.
  bool starts_from_mixture() const;

  // Takes examples of `energy`, which holds noise of level σ, to clean ones. Where that noise is a fair share
  // of a table's variance they are drawn, and otherwise they are the mean, which for pictures looks better.
  Tensor without_noise(const Energy& energy, const Tensor& x, double sigma, const Key& key) const;
  bool draws_away(double sigma) const;

  Model model;  // the expert with the narrowest data, in the narrowest units of any

  Energy density;    // −log p, smoothed by noise of the next level
  double noise = 0;  // which is 0 if any expert was trained without it

  // −log p under each level of `trained`, if every expert has that.
  std::optional<Energy> at_any_level;
  NoiseRange trained;
  // The multiple of ∇density that denoises at a strength of 1, if no expert must be told the level.
  std::optional<double> jump;

  double strength = 0;      // the sum of the weights, over the temperature
  bool is_altered = false;  // it is not one model's own density
};

}  // namespace lehr
