#include <lehr/models/inference/neighbours.h>

#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {
namespace {

// The places of the `count` largest values, in no order.
std::vector<int64_t> largest(std::span<const float> values, int64_t count) {
  std::vector<int64_t> heap;
  const auto is_larger = [&](int64_t a, int64_t b) { return values[a] > values[b]; };
  for (int64_t place = 0; place < count; ++place) heap.push_back(place);
  std::ranges::make_heap(heap, is_larger);
  for (auto next = values.begin() + count;; ++next) {
    next = std::find_if(next, values.end(), [least = values[heap[0]]](float value) { return value > least; });
    if (next == values.end()) return heap;
    std::ranges::pop_heap(heap, is_larger);
    heap.back() = next - values.begin();
    std::ranges::push_heap(heap, is_larger);
  }
}

}  // namespace

NeighbourSearch::NeighbourSearch(const Tensor& rows)
    : rows_(rows),
      values_(rows.values<float>()),
      nearness_(
          [rows, lengths = squared_norm(rows, 1) / 2](const Tensor& x) { return linear(x, rows) - lengths; },
          {}) {}

// A product finds the candidates. It loses small distances to rounding, so those are taken afresh.
std::vector<std::vector<Neighbour>> NeighbourSearch::operator()(const Tensor& queries, int64_t count) const {
  constexpr int64_t kPairsAtOnce = 1 << 20;
  const int64_t rows = rows_.size(0);
  const int64_t columns = rows_.size(1);
  const int64_t at_once = ceil_div(kPairsAtOnce, rows);
  std::vector<std::vector<Neighbour>> all;
  for (int64_t first = 0; first < queries.size(0); first += at_once) {
    const Tensor some = slice(queries, 0, first, std::min(first + at_once, queries.size(0)));
    const std::vector<float> nearness = nearness_(some).values<float>();
    const std::vector<float> query = some.values<float>();
    for (int64_t i = 0; i < some.size(0); ++i) {
      std::vector<Neighbour>& found = all.emplace_back();
      for (const int64_t index :
           largest(std::span(nearness).subspan(i * rows, rows), std::min(count, rows))) {
        double squares = 0;
        for (int64_t j = 0; j < columns; ++j) {
          const double difference = query[i * columns + j] - values_[index * columns + j];
          squares += difference * difference;
        }
        found.push_back({index, std::sqrt(squares)});
      }
      std::ranges::sort(found, {}, [](const Neighbour& one) { return std::pair(one.distance, one.index); });
    }
  }
  return all;
}

}  // namespace lehr
