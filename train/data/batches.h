#pragma once

#include <lehr/ops/ranks/ranks.h>
#include <lehr/train/data/dataset.h>
#include <lehr/train/data/shuffle.h>

#include <future>

namespace lehr {

// The batches of a training run. Each follows from the seed and its step alone. While some are in use,
// another thread prepares the next.
class Batches {
 public:
  // Given `rows`, it reads only those of each batch.
  Batches(Dataset data, int64_t batch, std::uint64_t seed, bool flip,
          std::optional<Rows> rows = std::nullopt);
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;

  // On the default device. Fastest when the steps come in order.
  Tensor examples(int64_t step);
  Tensor labels(int64_t step);
  // The examples' places in the data. Valid until another step is asked for.
  std::span<const int64_t> indices(int64_t step);

 private:
  struct Chunk {
    int64_t first_step = 0;
    std::vector<int64_t> indices;
    std::vector<float> values;
  };

  // The step's place in the current chunk, once that holds it.
  size_t reach(int64_t step);
  Chunk prepare(int64_t first_step);

  Dataset data_;
  Rows rows_;
  Shape shape_;
  std::uint64_t seed_;
  bool flip_;
  int64_t steps_in_a_chunk_;
  Shuffle shuffle_;
  Chunk current_;
  std::future<Chunk> next_;  // last, so that its thread ends before the rest is destroyed
};

}  // namespace lehr
