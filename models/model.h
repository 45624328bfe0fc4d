#pragma once

#include <lehr/models/gaps/mixture.h>
#include <lehr/models/parametrization.h>
#include <lehr/models/registry.h>
#include <lehr/models/units.h>

namespace lehr {

// An energy with its weights, and what is needed to use it on the user's data.
struct Model {
  Model(Architecture shape, Parameters weights);

  // The same model with other weights.
  Model with_weights(NamedTensors weights) const;

  // E(x) for x in the user's units. A noise-conditioned model is at density_noise unless told otherwise.
  Tensor operator()(const Tensor& x, const Condition& condition = {}) const;

  // The shape of an example in the user's units. architecture.example is that of its encoding.
  Shape example() const;
  // Refuses a batch that is not of this model's examples.
  void check_batch(const Shape& batch) const;

  // `energy`, made to rise far from the data.
  Energy confined_energy() const;

  // The label that stands for a class's name.
  Tensor label_of(const std::string& name) const;

  // Set if the model takes images of any size.
  std::optional<Locality> locality() const;
  // Of the encoded examples, if there is a formula for it.
  std::optional<double> exact_log_z(const Condition& condition = {}) const;

  Architecture architecture;
  Parameters parameters;
  Energy energy;  // of encoded examples, as it was trained
  Parametrization parametrization;
  Units units;
  Support support;
  // Of a table's encoded rows, for filling gaps. Models of images, and those saved before version 3, have
  // none.
  GaussianMixture mixture;
  // How common each of the architecture's classes was in training. Empty if that gave no classes.
  std::vector<double> class_shares;
  // The name of the sampler to use wherever it suits. If empty, that follows from the parametrization.
  std::string sampler;
};

// Both are of encoded examples. The first is on one scale for every kind of model, so products simply add.
Energy negative_log_density(const Model& model);
// E(y, σ), or a refusal that says why there is none.
Energy noise_conditioned(const Model& model);

}  // namespace lehr
