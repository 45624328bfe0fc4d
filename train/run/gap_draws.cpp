#include <lehr/train/run/gap_draws.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/gaps/filling.h>

#include <cmath>
#include <numbers>

namespace lehr {

GapDraws::GapDraws(const Model& model, int64_t rows)
    : mixture_(model.mixture),
      candidates_(rows),
      encode_([&model](const Tensor& batch) { return evidence_of(model, batch); }, {}),
      decode_into_(
          [&model](const Tensor& batch, const Tensor& draws) {
            return where(batch == batch, batch, valid_values(model, draws));
          },
          {}) {}

void GapDraws::meet(const Tensor& evidence, std::span<const int64_t> indices) {
  std::vector<int64_t> places;
  std::vector<double> offsets;  // evenly spread over the table, and the same whenever a row is met
  for (int64_t place = 0; place < std::ssize(indices); ++place) {
    if (candidates_[indices[place]]) continue;
    places.push_back(place);
    offsets.push_back(std::fmod(static_cast<double>(indices[place]) * std::numbers::phi, 1));
  }
  if (places.empty()) return;
  const Tensor unmet = take(evidence, Tensor::from(places, {std::ssize(places)}));
  const std::vector<int64_t> components =
      draw_components(mixture_.responsibilities(unmet), kCandidates, tensor(offsets)).values<int64_t>();
  for (auto component = components.begin(); const int64_t place : places) {
    for (std::uint8_t& candidate : candidates_[indices[place]].emplace())
      candidate = static_cast<std::uint8_t>(*component++);
  }
}

Tensor GapDraws::filled(const Tensor& batch, std::span<const int64_t> indices, const Key& key) {
  const Tensor evidence = encode_(batch);
  meet(evidence, indices);
  std::vector<int64_t> components;
  for (const double position : uniform({batch.size(0)}, key.fold(0)).values())
    components.push_back(
        candidates_[indices[components.size()]].value()[static_cast<size_t>(position * kCandidates)]);
  return decode_into_(batch, mixture_.completed(evidence, Tensor::from(components, {batch.size(0)}),
                                                normal_like(evidence, key.fold(1))));
}

}  // namespace lehr
