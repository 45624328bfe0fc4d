#pragma once

// What a trained energy stands for. The objective states it, the model stores it, and all other code asks
// these functions for what it needs.

#include <lehr/models/energy.h>

#include <variant>

namespace lehr {

struct NoiseRange {
  double lowest = 0;
  double highest = 0;

  double clamp(double sigma) const { return std::clamp(sigma, lowest, highest); }
  Tensor clamp(const Tensor& sigma) const;
  // `count` levels from one end to the other, evenly spaced in log σ.
  std::vector<double> levels(int64_t count) const;
  // The weights, [N, count], that interpolate linearly between those levels at each σ.
  Tensor interpolation(const Tensor& sigma, int64_t count) const;
  bool operator==(const NoiseRange&) const = default;
};

// E is −log p of the data, up to a constant.
struct Density {};

// E is that of the data under Gaussian noise of one level.
struct SingleScale {
  double sigma = kSigma0;
};

// σ₀²∇E is the way back from noise of any level in the range, which the energy is not told.
struct Multiscale {
  NoiseRange noise{kSigma0, 1};
  // An image shows its level, so that (σ₀/σ)²·E is −log p under it. A row does not show weak noise, and the
  // energy takes all of that for one level: see blind_level. It is 0 for images.
  double blind_below = 0;
};

// E(y, σ) is −log p of the data under noise of level σ, up to a constant for each level.
struct NoiseConditioned {
  NoiseRange noise{0.01, 10};
  // Those constants, at each of noise.levels(log_z->size()), if training has tied the levels together.
  std::optional<std::vector<double>> log_z;
};

using Parametrization = std::variant<Density, SingleScale, Multiscale, NoiseConditioned>;

// Parametrization's kinds, in its order.
enum class Teaches : std::uint8_t { density, one_level, multiscale, each_level };

inline Teaches kind_of(const Parametrization& meaning) { return static_cast<Teaches>(meaning.index()); }
Parametrization parametrization_of(Teaches kind, const NoiseRange& noise);

// The τ for which 1/τ² is the mean of 1/σ² over those levels of training that standardised rows do not
// show. There the optimum of mdsm is σ₀²∇E = −τ²∇log p.
double blind_level(std::vector<double> levels, int64_t columns);

// The noise that training added: from 0 to 0 if none.
NoiseRange training_noise(const Parametrization& meaning);
// The part of that in which the energy tells one level from another.
NoiseRange resolved_noise(const Parametrization& meaning);

// −log p, given the trained energy, on one scale for every kind. p is the data's density under noise of the
// level density_noise.
Energy negative_log_density(const Parametrization& meaning, const Energy& trained);
double density_noise(const Parametrization& meaning);

// −log p under any level in the range of training, if that is more than one level.
std::optional<Energy> noise_conditioned(const Parametrization& meaning, const Energy& trained);

// The level of noise that denoising assumes unless it is told: 0 if the energy judges that by itself, and
// nothing if it has to be estimated. Refuses an energy that was trained without noise.
std::optional<double> assumed_noise(const Parametrization& meaning);
// The multiple of ∇E that takes away noise of that level.
Tensor denoising_step(const Parametrization& meaning, const Tensor& level);

// The multiple of negative_log_density's gradient that is the energy's own denoising jump, if it has one that
// needs no level. It is 0 for a density.
std::optional<double> blind_jump(const Parametrization& meaning);

// Whether the energy as it was trained is −log p of the clean data, or as good as that at its weakest noise.
bool is_log_density(const Parametrization& meaning);
std::optional<double> measured_log_z(const Parametrization& meaning, double sigma);

// Refuses an energy that cannot be told a level of noise.
void check_takes_level(const Parametrization& meaning);

}  // namespace lehr
