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

  // E(x) for x in the user's units.
  Tensor operator()(const Tensor& x) const;

  // Refuses a batch that is not of this model's examples.
  void check_batch(const Shape& batch) const;

  Architecture architecture;
  Parameters parameters;
  Energy energy;  // of encoded examples
  Units units;
  // The one noise level that single-scale training used; nothing for a multiscale model.
  std::optional<double> single_sigma;
  // The strongest noise that training used.
  std::optional<double> highest_sigma;
};

}  // namespace lehr
