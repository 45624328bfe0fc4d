#include <lehr/train/apply/isolation.h>

#include <lehr/autodiff/functions.h>

#include <cmath>
#include <numeric>

namespace lehr {
namespace {

// A warp would draw far values in, which is just what must not happen here.
Units without_warps(Units units) {
  for (Feature& feature : units.features) {
    if (feature.warp.width == 0 || feature.kind == ColumnKind::constant) continue;
    feature.shift = feature.warp.centre;
    feature.scale = feature.warp.width * std::cosh(feature.scale);
    feature.warp = {};
    feature.low_atom = feature.high_atom = 0;
  }
  return units;
}

Tensor winsorised(const Units& units, const Tensor& rows) {
  if (units.features.empty()) return rows;
  std::vector<double> low;
  std::vector<double> high;
  for (const Feature& feature : units.features) {
    low.push_back(feature.tame.low);
    high.push_back(feature.tame.high);
  }
  return clamp(rows, tensor(low), tensor(high));
}

// The neighbours but for one that is the row itself.
std::span<const Neighbour> others(const std::vector<Neighbour>& found) {
  if (found.size() == 1) return found;
  return std::span(found).subspan(found[0].distance == 0 ? 1 : 0, found.size() - 1);
}

double mean_over(std::span<const Neighbour> neighbours, const auto& property) {
  return std::transform_reduce(neighbours.begin(), neighbours.end(), 0.0, std::plus(), property) /
         static_cast<double>(neighbours.size());
}

double distance_of(const Neighbour& neighbour) { return neighbour.distance; }

}  // namespace

Isolation::Isolation(const Units& units, const Tensor& ordinary, bool contaminated)
    : linear_(without_warps(units)) {
  constexpr int64_t kMostContaminated = 5000;
  const int64_t count = contaminated ? std::min(ordinary.size(0), kMostContaminated) : ordinary.size(0);
  const Tensor rows = slice(ordinary, 0, 0, count);
  // By the standard deviation alone, the rare values of a sparse column would outweigh all others.
  const Tensor tame = linear_.encode(winsorised(units, rows));
  const Tensor scale = sqrt(sqrt(variance(tame, 0)) * (max(tame, 0) - min(tame, 0)));
  scale_ = where(scale > 0, scale, 1);
  neighbours_ = contaminated ? std::clamp<int64_t>(count / 2, 1, 100) : 2;
  search_.emplace(placed(rows));
  sparseness_.assign(count, 1);
  if (contaminated) return;

  // A distance counts for less where the ordinary rows are sparse too, as in the local outlier factor.
  for (int64_t i = 0; const std::vector<Neighbour>& found : (*search_)(placed(rows), 6))
    sparseness_[i++] = mean_over(others(found), distance_of);
  const double usual = std::reduce(sparseness_.begin(), sparseness_.end()) / static_cast<double>(count);
  for (double& own : sparseness_) own = usual > 0 ? own / usual + 0.1 : 1;
}

Tensor Isolation::placed(const Tensor& rows) const { return linear_.encode(rows) / scale_; }

std::vector<float> Isolation::operator()(const Tensor& rows) const {
  std::vector<float> scores;
  for (const std::vector<Neighbour>& found : (*search_)(placed(rows), neighbours_ + 1)) {
    const double sparseness =
        mean_over(others(found), [&](const Neighbour& one) { return sparseness_[one.index]; });
    scores.push_back(static_cast<float>(mean_over(others(found), distance_of) / std::sqrt(sparseness)));
  }
  return scores;
}

}  // namespace lehr
