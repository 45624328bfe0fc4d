#pragma once

#include <lehr/models/model.h>

namespace lehr {

// The level of noise at which densities are taken: the one given, or else the weakest at which the model can
// be trusted.
double density_level(const Model& model, std::optional<double> sigma = std::nullopt);

// log Z of the model's energy at a level of noise. Nothing if the model
// is not normalised: it is if dual score matching trained it, or its energy has an exact log Z.
std::optional<double> known_log_z(const Model& model, std::optional<double> sigma = std::nullopt);

// A function from a batch in the user's units to log p in nats, from one forward pass. In discrete columns p
// is a probability. Refuses a model that is not normalised. The model must outlive it.
Function log_density(const Model& model, std::optional<double> sigma = std::nullopt);

}  // namespace lehr
