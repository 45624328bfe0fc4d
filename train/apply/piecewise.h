#pragma once

#include <lehr/train/apply/pieces.h>

namespace lehr {

inline constexpr int64_t kValuesInABatch = 1 << 18;

// A function of batches, applied to all the pieces of a dataset. Each example is handed on as soon as it is
// complete, so memory does not grow with the data.
struct Piecewise {
  std::string job;  // its name, for progress
  Cutting cutting;
  // `owners` has the index of each piece's example. Each result has a first axis like the batch's.
  std::function<Tensors(const Tensor& batch, const std::vector<int64_t>& owners)> compute;
  // Gets each result's values for one piece.
  std::function<void(Pieces&, int64_t piece, const std::vector<std::span<const float>>&)> on_piece;
  std::function<void(Pieces&)> on_example;

  // Refuses a result that is not finite, naming the example.
  void run(const Dataset& data) const;
};

// For each example, the mean of one number over its patches.
std::vector<float> mean_over_patches(const Dataset& data, const std::string& job, const Function& score);

}  // namespace lehr
