#include <lehr/train/data/batches.h>

namespace lehr {
namespace {

// Enough that starting a thread for them costs next to nothing.
constexpr int64_t kValuesInAChunk = 1 << 18;
constexpr int64_t kMostStepsInAChunk = 128;

Shape checked(const Shape& batch) {
  check_fits_in_memory(3 * batch.product() * sizeof(float), fmt::format("three batches of shape {}", batch));
  return batch;
}

}  // namespace

Batches::Batches(Dataset data, int64_t batch, std::uint64_t seed, bool flip, std::optional<Rows> rows)
    : data_(std::move(data)),
      rows_(rows.value_or(Rows{0, batch})),
      shape_(checked(data_.example().inserted(0, rows_.count))),
      seed_(seed),
      flip_(flip),
      steps_in_a_chunk_(std::clamp<int64_t>(kValuesInAChunk / shape_.product(), 1, kMostStepsInAChunk)),
      shuffle_(data_.size(), batch, seed) {
  require(!flip || data_.is_images(), "`flip` is for images, but this data is a table");
}

Batches::Chunk Batches::prepare(int64_t first_step) {
  Chunk chunk{first_step, {}, std::vector<float>(steps_in_a_chunk_ * shape_.product())};
  const size_t each = data_.example().product();
  std::mt19937_64 random;
  const bool varied = flip_ || data_.fit() == Fit::patch;
  for (int64_t step = first_step; step < first_step + steps_in_a_chunk_; ++step) {
    if (varied) random.seed((seed_ << 40 | seed_ >> 24) ^ step);
    for (int64_t row = -rows_.first; const int64_t index : shuffle_.indices(step)) {
      const Variation variation =
          varied ? Variation{flip_ && next_uniform(random) < 0.5, next_uniform(random), next_uniform(random)}
                 : Variation{};
      ++row;
      if (row < 1 || row > rows_.count) continue;
      data_.read(index, std::span(chunk.values).subspan(chunk.indices.size() * each, each), variation);
      chunk.indices.push_back(index);
    }
  }
  return chunk;
}

size_t Batches::reach(int64_t step) {
  const int64_t first_step = step - step % steps_in_a_chunk_;
  if (current_.indices.empty() || current_.first_step != first_step) {
    if (next_.valid()) current_ = next_.get();
    if (current_.indices.empty() || current_.first_step != first_step) current_ = prepare(first_step);
    next_ = std::async(std::launch::async, &Batches::prepare, this, first_step + steps_in_a_chunk_);
  }
  return step - first_step;
}

Tensor Batches::examples(int64_t step) {
  const size_t place = reach(step);
  const size_t count = shape_.product();
  return Tensor::from_bytes({shape_},
                            std::as_bytes(std::span(current_.values).subspan(place * count, count)));
}

Tensor Batches::labels(int64_t step) { return data_.labels(indices(step)); }

std::span<const int64_t> Batches::indices(int64_t step) {
  const size_t place = reach(step);
  return std::span(current_.indices).subspan(place * shape_[0], shape_[0]);
}

}  // namespace lehr
