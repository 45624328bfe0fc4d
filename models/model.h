#pragma once

#include <lehr/models/registry.h>

namespace lehr {

// How images of another size are brought to a model's.
enum class Fit : std::uint8_t { exact, resize, patch };

// How the user's numbers relate to those that the energy sees.
struct Units {
  // For each column of a table. Without them the data is taken as it is.
  Tensor shift;
  Tensor scale;             // 0 for a constant column, which is then always given back as that constant
  bool unit_range = false;  // the data lay in [0, 1], as pixels do, so results are clipped to that
  std::vector<std::string> columns;  // the names of a table's columns, if it had a header
  Fit fit = Fit::exact;

  Tensor encode(const Tensor& x) const;
  Tensor decode(const Tensor& x) const;
};

// An energy with its weights, and what is needed to use it on the user's data.
struct Model {
  Model(Architecture shape, Parameters weights);

  // The same model with other weights.
  Model with_weights(NamedTensors weights) const;

  // E(x) for x in the user's units. A noise-conditioned model is at usual_sigma() unless told otherwise.
  Tensor operator()(const Tensor& x, const Condition& condition = {}) const;

  // Refuses a batch that is not of this model's examples.
  void check_batch(const Shape& batch) const;

  bool takes_noise() const { return architecture.noise_input; }
  bool is_multiscale() const { return !takes_noise() && !single_sigma && !calibrated; }
  // The σ for which x − σ²∇E(x) denoises: σ₀ for a multiscale model, and 0 for a calibrated one. A
  // noise-conditioned model has a range, of which this is the level nearest σ₀.
  double usual_sigma() const;
  // The range of noise that the model can be told, and a level held within it.
  double least_sigma() const { return lowest_sigma.value_or(0.01); }
  double most_sigma() const { return highest_sigma.value_or(10); }
  Tensor held_in_range(const Tensor& sigma) const;
  // The label that stands for a class's name.
  Tensor label_of(const std::string& name) const;

  // Set if the model takes images of any size.
  std::optional<Locality> locality() const;
  // Of the encoded examples, if there is a formula for it.
  std::optional<double> exact_log_z(const Condition& condition = {}) const;

  Architecture architecture;
  Parameters parameters;
  Energy energy;  // of encoded examples
  Units units;
  // The one noise level that single-scale training used; nothing for a multiscale model.
  std::optional<double> single_sigma;
  // The strongest and the weakest noise that training used.
  std::optional<double> highest_sigma;
  std::optional<double> lowest_sigma;
  // Training used no noise, so E is −log p of the data itself, up to a constant.
  bool calibrated = false;
  // How common each of the architecture's classes was in training. Empty if that gave no classes.
  std::vector<double> class_shares;
  // The name of the sampler to use wherever it suits. If empty, that follows from the objective.
  std::string sampler;
};

}  // namespace lehr
