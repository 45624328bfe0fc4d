#include <lehr/train/eval/neighbours.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/train/data/pictures.h>

#include <limits>
#include <numeric>

namespace lehr {

std::vector<Neighbour> nearest_neighbours(const Tensor& examples, const Dataset& data, const Units& units) {
  constexpr int64_t kValuesAtOnce = 1 << 21;
  const Tensor queries = flatten(units.encode(examples));
  const int64_t count = queries.size(0);
  const int64_t chunk = std::max<int64_t>(1, kValuesAtOnce / std::max(count, queries.size(1)));
  // The squared distance, less the query's own squared norm.
  const auto remoteness = compile([&](const Tensor& rows) {
    const Tensor candidates = flatten(units.encode(rows));
    return squared_norm(candidates, 1) - 2 * linear(queries, candidates);
  });

  std::vector<float> least(count, std::numeric_limits<float>::infinity());
  std::vector<int64_t> nearest(count);
  for (int64_t first = 0; first < data.size(); first += chunk) {
    const int64_t size = std::min(chunk, data.size() - first);
    const std::vector<float> values = remoteness(data.rows(first, size)).values<float>();
    for (int64_t query = 0; query < count; ++query) {
      const std::span row = std::span(values).subspan(query * size, size);
      const auto best = std::ranges::min_element(row);
      if (!(*best < least[query])) continue;
      least[query] = *best;
      nearest[query] = first + (best - row.begin());
    }
  }

  // Found afresh, since the product above loses small distances to rounding.
  const Tensor distances = sqrt(mean(square(queries - flatten(units.encode(data.batch(nearest)))), 1));
  std::vector<Neighbour> neighbours;
  for (const double distance : distances.values())
    neighbours.push_back({nearest[neighbours.size()], distance});
  return neighbours;
}

Tensor neighbours_picture(const Tensor& images, const std::vector<Neighbour>& neighbours,
                          const Dataset& data) {
  constexpr size_t kMostShown = 16;
  std::vector<int64_t> order(neighbours.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int64_t i) { return neighbours[i].distance; });
  order.resize(std::min(order.size(), kMostShown));
  std::vector<int64_t> indices;
  for (const int64_t i : order) indices.push_back(neighbours[i].index);
  const int64_t shown = std::ssize(order);
  return image_grid(concat({take(images, Tensor::from(order, {shown})), data.batch(indices)}, 0), shown);
}

}  // namespace lehr
