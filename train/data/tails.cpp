#include <lehr/train/data/tails.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace lehr {
namespace {

double nth(std::vector<double>& values, size_t place) {
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(place));
  return values[place];
}

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double covariance(std::span<const double> a, std::span<const double> b) {
  const double mean_a = mean_of(a);
  const double mean_b = mean_of(b);
  double total = 0;
  for (size_t i = 0; i < a.size(); ++i) total += (a[i] - mean_a) * (b[i] - mean_b);
  return total / static_cast<double>(a.size());
}

// Sorted, and spread over their steps, since ties would look like no Gaussian under any warp.
std::vector<double> quantiles_of(std::span<const double> values, double step) {
  constexpr size_t kEnoughValues = 1 << 14;
  constexpr size_t kMostQuantiles = 1024;
  std::vector<double> some(std::min(values.size(), kEnoughValues));
  for (size_t i = 0; i < some.size(); ++i) {
    const double across = std::fmod(static_cast<double>(i) * std::numbers::phi, 1) - 0.5;
    some[i] = values[i * values.size() / some.size()] + step * across;
  }
  std::ranges::sort(some);
  std::vector<double> quantiles(std::min(some.size(), kMostQuantiles));
  for (size_t i = 0; i < quantiles.size(); ++i)
    quantiles[i] = some[(2 * i + 1) * some.size() / (2 * quantiles.size())];
  return quantiles;
}

// Up to a factor, by Tukey's lambda distribution.
std::vector<double> gaussian_quantiles(size_t count) {
  constexpr double kLambda = 0.14;
  std::vector<double> quantiles(count);
  for (size_t i = 0; i < count; ++i) {
    const double p = (static_cast<double>(i) + 0.5) / static_cast<double>(count);
    quantiles[i] = std::pow(p, kLambda) - std::pow(1 - p, kLambda);
  }
  return quantiles;
}

// The mean excess of the outermost 3%, in standard deviations, is 0.4 for a Gaussian and 1 for an
// exponential. Modes that lie apart lower it, however skewed they make the whole.
bool has_heavy_tail(std::span<const double> sorted, double standard_deviation) {
  constexpr double kHeavy = 0.7;
  const size_t tail = sorted.size() * 3 / 100;
  return std::max(sorted[tail] - mean_of(sorted.first(tail)),
                  mean_of(sorted.last(tail)) - sorted[sorted.size() - 1 - tail]) >
         kHeavy * standard_deviation;
}

}  // namespace

Interval fences(std::span<const double> values, const Warp& warp) {
  constexpr size_t kFewestValues = 30;
  constexpr size_t kFewestOthers = 10;
  constexpr double kRanges = 2;  // about 12 standard deviations from the mean of a Gaussian
  constexpr double kLeastCounts = 10;
  if (values.size() < kFewestValues) return {};
  // In a sparse column, the usual value says nothing of how far the others go.
  std::vector<double> others(values.begin(), values.end());
  const double median = nth(others, others.size() / 2);
  std::erase(others, median);
  // However often they occur, these stand for something other than a measurement.
  constexpr std::array kSentinels = {-99.0, -999.0, -9999.0, -99999.0, 9999.0, 99999.0, 999999.0};
  std::erase_if(others, [&](double x) { return std::ranges::count(kSentinels, x) > 0; });
  if (others.size() < kFewestOthers) return {};
  const auto few = static_cast<size_t>(std::ceil(std::sqrt(others.size()) / 4));
  const double low = std::min(median, nth(others, few));
  const double high = std::max(median, nth(others, others.size() - 1 - few));
  const double reach = kRanges * (warp(high) - warp(low));
  const double least = low == std::floor(low) && high == std::floor(high) ? kLeastCounts : 0;
  return {std::min(warp.inverse(warp(low) - reach), low - least),
          std::max(warp.inverse(warp(high) + reach), high + least)};
}

Warp taming_warp(std::span<const double> values, double step) {
  constexpr size_t kFewestValues = 100;
  constexpr int kHalvings = 14;
  if (values.size() < kFewestValues) return {};
  const std::vector<double> sorted = quantiles_of(values, step);
  const double standard_deviation = std::sqrt(covariance(sorted, sorted));
  if (!has_heavy_tail(sorted, standard_deviation)) return {};

  // 1 − r² of the Q–Q plot, as in the Shapiro–Francia test.
  const std::vector<double> gaussian = gaussian_quantiles(sorted.size());
  const double gaussian_variance = covariance(gaussian, gaussian);
  const auto misfit = [&](const Warp& warp) {
    std::vector<double> warped(sorted.size());
    std::ranges::transform(sorted, warped.begin(), warp);
    return 1 - std::pow(covariance(warped, gaussian), 2) / (covariance(warped, warped) * gaussian_variance);
  };
  const double plain = misfit({});
  if (plain < 0.03 + 4 / static_cast<double>(sorted.size())) return {};

  Warp best;
  double to_beat = plain / 2;
  const auto [lowest, highest] = std::ranges::minmax(values);
  for (int halvings = -1; halvings < kHalvings; ++halvings) {
    for (const double centre : {std::min(lowest, 0.0), lowest, sorted[sorted.size() / 2], highest}) {
      const Warp warp{centre, std::ldexp(standard_deviation, -halvings)};
      // Neither the grid nor the rounding of f32 should be magnified.
      if (warp.width < std::max(step, 1e-5 * std::abs(centre))) continue;
      // A sharper warp must earn its place.
      if (const double own = misfit(warp); own < to_beat) {
        best = warp;
        to_beat = 0.9 * own;
      }
    }
  }
  return best;
}

}  // namespace lehr
