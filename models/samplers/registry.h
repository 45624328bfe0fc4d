#pragma once

#include <lehr/models/samplers/markov_chain.h>

namespace lehr {

// Makes a sampler available by name to recipes, models and the command line.
void register_sampler(SamplerKind kind);
// For MCMC, which needs only its step: see markov_sampler.
void register_sampler(std::string name, std::string summary, const MarkovKernel& kernel);

// lehr's own, and then what this program has registered.
const std::vector<SamplerKind>& registered_samplers();
const SamplerKind& find_sampler(const std::string& name);

// With the defaults filled in. Refuses a sampler that does not suit the target, and options that it lacks.
Sampling resolved(const Target& target, Sampling sampling);

}  // namespace lehr
