#include <lehr/train/data/shuffle.h>

#include <numeric>

namespace lehr {

Shuffle::Shuffle(int64_t examples, int64_t batch, std::uint64_t seed)
    : seed_(seed), order_(examples), batch_(batch) {}

const std::vector<int64_t>& Shuffle::indices(int64_t step) {
  int64_t position = step * std::ssize(batch_);
  for (int64_t& index : batch_) {
    if (position / std::ssize(order_) != epoch_) start_epoch(position / std::ssize(order_));
    index = order_[position++ % std::ssize(order_)];
  }
  return batch_;
}

void Shuffle::start_epoch(int64_t epoch) {
  epoch_ = epoch;
  std::seed_seq seeds{seed_, seed_ >> 32, static_cast<std::uint64_t>(epoch)};
  std::mt19937_64 random(seeds);
  // Not std::shuffle, whose result differs between standard libraries.
  std::iota(order_.begin(), order_.end(), 0);
  for (size_t rest = order_.size(); rest > 1; --rest) std::swap(order_[rest - 1], order_[random() % rest]);
}

}  // namespace lehr
