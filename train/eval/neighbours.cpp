#include <lehr/train/eval/neighbours.h>

#include <lehr/autodiff/functions.h>
#include <lehr/train/data/pictures.h>

#include <cmath>
#include <limits>
#include <numeric>

namespace lehr {

std::vector<Neighbour> nearest_neighbours(const Tensor& examples, const Dataset& data, const Units& units) {
  constexpr int64_t kValuesAtOnce = 1 << 21;
  const Tensor queries = flatten(units.encode(examples));
  const int64_t chunk = ceil_div(kValuesAtOnce, queries.size(1));
  std::vector<Neighbour> nearest(queries.size(0), {0, std::numeric_limits<double>::infinity()});
  for (int64_t first = 0; first < data.size(); first += chunk) {
    const NeighbourSearch search(
        flatten(units.encode(data.rows(first, std::min(chunk, data.size() - first)))));
    for (int64_t query = 0; const std::vector<Neighbour>& found : search(queries, 1)) {
      const double distance = found[0].distance / std::sqrt(queries.size(1));
      if (distance < nearest[query].distance) nearest[query] = {first + found[0].index, distance};
      ++query;
    }
  }
  return nearest;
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
