#pragma once

#include <lehr/autodiff/compile.h>
#include <lehr/train/data/dataset.h>
#include <lehr/train/recipes/recipe.h>

namespace lehr {

// A program that lives beside the training step's is built for little memory rather than for speed.
inline constexpr CompileOptions kFrugal{.winograd = false, .reuse_weights = false};

// Validation: the training loss on examples that training never sees, in bands of noise levels. The examples
// and their noise are the same every time, so a change in the loss is a change in the model. No class is
// given. An objective that keeps a state, as pcd does, names another to be measured by.
class HeldOutLoss {
 public:
  // Each band looks at about `examples` of the data, or at all there are.
  HeldOutLoss(const Recipe& recipe, Model model, const Dataset& data, int64_t examples);
  HeldOutLoss(const HeldOutLoss&) = delete;
  HeldOutLoss& operator=(const HeldOutLoss&) = delete;

  // Such as held_out_0.1_to_0.234. None if there is no data.
  std::vector<std::string> band_names() const;

  // With these weights in the model.
  std::vector<double> measure(const NamedTensors& weights) const;

 private:
  double sigma_at(double position) const;
  Tensor loss(const Tensor& clean, const Tensor& position, const Key& key) const;

  const ObjectiveKind& kind_;
  ObjectiveSettings settings_;
  Model model_;
  Dataset data_;
  int bands_;
  int64_t batch_;
  int64_t batches_;
  CompiledFunction<Tensor(const Tensor&, const Tensor&, const Tensor&)> compiled_;
};

inline constexpr int kNoiseBands = 4;

}  // namespace lehr
