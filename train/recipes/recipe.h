#pragma once

#include <lehr/models/model.h>
#include <lehr/train/data/options.h>
#include <lehr/train/objectives/objective.h>
#include <lehr/train/optim/optimizer.h>

namespace lehr {

// Everything that decides a training run. settings.cpp describes each field.
struct Recipe {
  std::string data;
  std::string model = "resnet12";
  int64_t width = 16;
  int64_t depth = 3;
  std::string loss = "mdsm";
  double sigma_min = 0.1;
  double sigma_max = 3;
  std::string spacing = "geometric";
  int64_t steps = 4000;
  int64_t batch = 32;
  double lr = 2e-3;
  int64_t warmup = 100;
  double clip = 100;
  double average = 0.999;
  int64_t preview = 64;
  int64_t checkpoint_every = 1000;
  int64_t seed = 0;
  int64_t sample_every = 0;
  double held_out = 0.05;
  bool flip = false;
  std::string init;
  DataOptions reading;
  bool conditional = false;
  double label_dropout = 0.2;
  double sigma_median = 0.5;
  double sigma_spread = 1.3;
  std::string optimizer = "adam";
  double momentum = 0.9;
  std::optional<double> weight_decay;
  int64_t accumulate = 1;
  std::string sampler;
  Settings options;  // those that the energy and the objective declare

  // Apart from what the data decides.
  Architecture architecture(const Shape& example) const;
  // Makes the settings those of a model that exists.
  void adopt(const Architecture& architecture);
  NoiseLevels noise_levels() const;
  Parametrization parametrization(const Shape& example) const;
  ObjectiveSettings objective_settings(const Model& trained) const;
  double decay() const { return weight_decay.value_or(optimizer == "adamw" ? 0.01 : 0); }
  Optimizer optimizer_for(const Parameters& parameters) const;
  // Refuses values that make no sense.
  void check() const;
};

}  // namespace lehr
