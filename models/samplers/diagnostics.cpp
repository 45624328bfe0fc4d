#include <lehr/models/samplers/diagnostics.h>

#include <lehr/autodiff/shaping.h>

#include <numeric>

namespace lehr {
namespace {

// Sums the autocorrelation over pairs of lags for as long as they are positive (Geyer). `series` is
// [steps, chains], centred on the mean of all.
double correlation_time(const std::vector<double>& series, size_t chains) {
  const auto covariance = [&](size_t lag) {
    const auto later = series.begin() + static_cast<int64_t>(std::min(lag * chains, series.size()));
    return std::transform_reduce(later, series.end(), series.begin(), 0.0);
  };
  const double variance = covariance(0);
  if (variance == 0) return static_cast<double>(series.size()) / static_cast<double>(chains);
  double time = -1;
  for (size_t lag = 0;; lag += 2) {
    const double pair = (covariance(lag) + covariance(lag + 1)) / variance;
    if (!(pair > 0)) return time;
    time += 2 * pair;
  }
}

}  // namespace

double effective_share(const Tensors& steps) {
  require(!steps.empty() && steps[0].rank() == 2, "effective_share: expected steps of [chains, quantities]");
  std::vector<std::vector<double>> quantities(steps[0].size(1));
  for (const Tensor& step : steps) {
    for (size_t i = 0; const double value : step.values())
      quantities[i++ % quantities.size()].push_back(value);
  }
  double longest = 1;
  for (std::vector<double>& series : quantities) {
    const double mean = std::reduce(series.begin(), series.end()) / static_cast<double>(series.size());
    for (double& value : series) value -= mean;
    longest = std::max(longest, correlation_time(series, steps[0].size(0)));
  }
  return 1 / longest;
}

Tensor watched_quantities(const Tensor& x, const Tensor& energy) {
  const Tensor rows = flatten(x);
  const Tensor quantities =
      concat({unsqueeze(energy, 1), slice(rows, 1, 0, std::min<int64_t>(rows.size(1), 7))}, 1);
  return slice(quantities, 0, 0, std::min<int64_t>(rows.size(0), 64));
}

}  // namespace lehr
