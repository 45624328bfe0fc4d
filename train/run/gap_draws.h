#pragma once

#include <lehr/autodiff/compile.h>
#include <lehr/models/model.h>

namespace lehr {

// Multiple imputation in training: each batch's gaps get fresh draws from the model's mixture, so every
// energy and objective sees complete rows. A draw follows from the key and the row's place in the batch
// alone.
class GapDraws {
 public:
  // For a table of this many rows. The model must outlive it.
  GapDraws(const Model& model, int64_t rows);

  // `batch` is the table's rows at `indices`, and key.part() may say where they are in a larger batch.
  Tensor filled(const Tensor& batch, std::span<const int64_t> indices, const Key& key);

 private:
  // Responsibilities cost a solve for every component, and a draw only one. So they are found when a row is
  // first seen, and kept as this many equally likely components.
  static constexpr int64_t kCandidates = 32;
  using Candidates = std::array<std::uint8_t, kCandidates>;  // fit_mixture makes at most 61

  void meet(const Tensor& evidence, std::span<const int64_t> indices);

  const GaussianMixture& mixture_;
  std::vector<std::optional<Candidates>> candidates_;
  CompiledFunction<Tensor(const Tensor&)> encode_;
  CompiledFunction<Tensor(const Tensor&, const Tensor&)> decode_into_;
};

}  // namespace lehr
