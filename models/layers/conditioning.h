#pragma once

#include <lehr/models/architecture.h>
#include <lehr/models/energy.h>
#include <lehr/models/layers/linear.h>

namespace lehr {

// The noise level and the class, whichever the architecture takes, as features for Modulation.
class Embedding {
 public:
  static constexpr int64_t kFeatures = 64;

  Embedding(const Parameters& parameters, const Architecture& architecture);

  // [N, kFeatures], or [1, kFeatures] if the condition is the same for all. Undefined if there is none.
  Tensor operator()(const Condition& condition) const;

 private:
  std::vector<Linear> of_noise_;
  std::optional<Variable> of_class_;  // the first row is for any class
};

// Scales and shifts each channel by amounts that an embedding decides (Perez et al.). For an architecture
// without a condition it does nothing.
class Modulation {
 public:
  Modulation(const Parameters& parameters, const Architecture& architecture, int64_t channels);

  Tensor operator()(const Tensor& h, const Tensor& embedding) const;

 private:
  std::vector<Linear> scale_and_shift_;
};

inline bool has_condition(const Architecture& architecture) {
  return architecture.noise_input || !architecture.classes.empty();
}

// The energy of a network from a batch to one of the same shape. With the data's mean m and standard
// deviation s,
//   E(y, σ) = ‖u‖²/2 − (s/σ)·⟨net(u), u⟩,  where u = (y − m)/√(σ² + s²).
// The first term is right for Gaussian data, and at any σ the network's input and its task are of unit size
// (after Karras et al.). Without a noise input, σ is σ₀. An architecture's base density takes the place
// of the first term.
Energy preconditioned(std::function<Tensor(const Tensor& u, const Condition&)> net,
                      const Architecture& architecture);

}  // namespace lehr
