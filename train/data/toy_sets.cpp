#include <lehr/train/data/toy_sets.h>

#include <lehr/train/data/shuffle.h>

#include <cmath>
#include <numbers>

namespace lehr {
namespace {

using std::numbers::pi;

ToySet::Point moons(double along, double choice) {
  const double x = std::cos(pi * along);
  const double y = std::sin(pi * along);
  return choice < 0.5 ? ToySet::Point{x, y, 0} : ToySet::Point{1 - x, 0.5 - y, 1};
}

ToySet::Point rings(double along, double choice) {
  const int ring = static_cast<int>(3 * choice);
  return {(ring + 1) * std::cos(2 * pi * along), (ring + 1) * std::sin(2 * pi * along), ring};
}

ToySet::Point gaussians(double along, double choice) {
  const int column = static_cast<int>(5 * along);
  const int row = static_cast<int>(5 * choice);
  return {column - 2.0, row - 2.0, 5 * row + column};
}

ToySet::Point swiss_roll(double along, double) {
  const double angle = 1.5 * pi * (1 + 2 * along);
  return {angle / 5 * std::cos(angle), angle / 5 * std::sin(angle), 0};
}

}  // namespace

Collection ToySet::generate() const {
  constexpr int64_t kPoints = 10'000;
  constexpr double kNoise = 0.05;
  std::mt19937_64 random;
  std::vector<float> values;
  std::vector<int> labels;
  for (int64_t i = 0; i < kPoints; ++i) {
    const double along = next_uniform(random);
    const Point point = place(along, next_uniform(random));
    const double distance = kNoise * std::sqrt(-2 * std::log1p(-next_uniform(random)));
    const double direction = 2 * pi * next_uniform(random);
    values.push_back(static_cast<float>(point.x + distance * std::cos(direction)));
    values.push_back(static_cast<float>(point.y + distance * std::sin(direction)));
    labels.push_back(point.label);
  }
  Collection collection = collect_array(RawArray::of(values, {kPoints, 2}));
  collection.labels = labels_from(RawArray::of(labels, {kPoints}));
  return collection;
}

std::span<const ToySet> toy_sets() {
  static constexpr ToySet kSets[] = {{"moons", "two interlocking half circles", moons},
                                     {"rings", "three circles round one centre", rings},
                                     {"gaussians", "a grid of 5×5 Gaussians", gaussians},
                                     {"swiss-roll", "a spiral of one and a half turns", swiss_roll}};
  return kSets;
}

}  // namespace lehr
