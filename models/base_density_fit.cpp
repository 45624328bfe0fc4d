#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/base_density.h>

#include <Eigen/Eigenvalues>
#include <numeric>
#include <random>

namespace lehr {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// A component of fewer rows would learn an outlier, and give its rows away to whoever has the model.
constexpr double kFewestRows = 10;

struct Moments {
  double rows = 0;
  Eigen::RowVectorXd mean;
  Matrix covariance;
  Eigen::ArrayXd values;  // the shares of the flags' and categories' values
};

using Mixture = std::vector<Moments>;

// Schäfer and Strimmer's share of the correlations that is noise.
double noise_share(const Moments& moments, const Matrix& covariance) {
  const Eigen::VectorXd scale = covariance.diagonal().cwiseSqrt().cwiseInverse();
  Eigen::ArrayXXd squares = (scale.asDiagonal() * covariance * scale.asDiagonal()).array().square();
  const double noise = (1 - squares).square().sum() / moments.rows;
  squares.matrix().diagonal().setZero();
  return noise / std::max({squares.sum(), noise, 1e-300});
}

BaseDensity density_of(const Mixture& mixture, double shrinkage, const CategoricalSlots& slots) {
  constexpr double kLeastVariance = 1e-6;
  constexpr double kLeastProbability = 1e-12;
  const int64_t columns = mixture[0].mean.size();
  double rows = 0;
  Eigen::VectorXd pooled = Eigen::VectorXd::Zero(columns);
  Eigen::ArrayXd pooled_values = Eigen::ArrayXd::Zero(mixture[0].values.size());
  for (const Moments& moments : mixture) {
    rows += moments.rows;
    pooled += moments.rows * moments.covariance.diagonal();
    pooled_values += moments.rows * moments.values;
  }
  std::vector<double> log_weights, means, axes, variances, probabilities;
  const auto append = [](std::vector<double>& all, const auto& more) {
    all.insert(all.end(), more.data(), more.data() + more.size());
  };
  for (const Moments& moments : mixture) {
    log_weights.push_back(std::log(moments.rows / rows));
    const Eigen::ArrayXd counts = moments.rows * moments.values + pooled_values / rows;
    append(probabilities, (counts / (moments.rows + 1) + kLeastProbability).eval());
    if (columns == 0) continue;
    Matrix covariance = moments.covariance;
    covariance.diagonal().array() += shrinkage * pooled.array() / rows / moments.rows + kLeastVariance;
    const Eigen::VectorXd diagonal = covariance.diagonal();
    covariance *= 1 - std::min(1.0, shrinkage * noise_share(moments, covariance));
    covariance.diagonal() = diagonal;
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> principal(covariance);
    append(means, moments.mean);
    append(axes, principal.eigenvectors());
    append(variances, principal.eigenvalues().cwiseMax(kLeastVariance).eval());
  }
  const auto count = std::ssize(mixture);
  return {tensor(log_weights),
          tensor(means, {count, columns}),
          tensor(axes, {count, columns, columns}),
          tensor(variances, {count, columns}),
          slots.any() ? tensor(probabilities, slots.raised.shape().inserted(0, count)) : Tensor(),
          slots};
}

class Fitter {
 public:
  explicit Fitter(const CategoricalSlots& slots)
      : slots_(slots), moments_([slots](const Tensors& given) { return weighted_sums(given, slots); }, {}) {}

  // The M-step after the E-step.
  Mixture updated(const BaseDensity& base, const Tensor& rows) const {
    const int64_t columns = base.means.size(1);
    Tensors sums;
    for (int64_t first = 0; first < rows.size(0); first += kRowsAtOnce) {
      const Tensors terms = moments_({slice(rows, 0, first, std::min(first + kRowsAtOnce, rows.size(0))),
                                      base.log_weights, base.means, base.axes, base.variances,
                                      slots_.any() ? base.probabilities : base.log_weights});
      for (size_t i = 0; i < terms.size(); ++i)
        first == 0 ? sums.push_back(terms[i]) : void(sums[i] = sums[i] + terms[i]);
    }
    const std::vector<double> counts = sums[0].values(), firsts = sums[1].values(),
                              seconds = sums[2].values();
    const std::vector<double> centres = base.means.values();
    const std::vector<double> values = slots_.any() ? sums[3].values() : std::vector<double>();
    const int64_t kinds = std::ssize(values) / std::ssize(counts);
    Mixture mixture;
    for (int64_t k = 0; k < std::ssize(counts); ++k) {
      if (counts[k] < kFewestRows && counts[k] < std::ranges::max(counts)) continue;
      const Eigen::RowVectorXd shift =
          Eigen::RowVectorXd::Map(firsts.data() + k * columns, columns) / counts[k];
      mixture.push_back({counts[k], Eigen::RowVectorXd::Map(centres.data() + k * columns, columns) + shift,
                         Matrix::Map(seconds.data() + k * columns * columns, columns, columns) / counts[k] -
                             shift.transpose() * shift,
                         Eigen::ArrayXd::Map(values.data() + k * kinds, kinds) / counts[k]});
    }
    return mixture;
  }

  // Of each row. One wild row must not decide between mixtures, so the worst count alike.
  static double log_likelihood(const BaseDensity& base, const Tensor& rows) {
    std::vector<double> energies = base.energy(rows, scalar(0)).values();
    std::ranges::sort(energies);
    std::fill(energies.end() - 1 - std::ssize(energies) / 200, energies.end(),
              energies[energies.size() - 1 - energies.size() / 200]);
    return -std::reduce(energies.begin(), energies.end()) / static_cast<double>(energies.size());
  }

 private:
  static constexpr int64_t kRowsAtOnce = 512;

  // They are taken about the present means, where f32 is enough.
  static Tensors weighted_sums(const Tensors& given, const CategoricalSlots& slots) {
    const BaseDensity base{given[1], given[2], given[3], given[4], given[5], slots};
    const Tensor shares = transpose(softmax(base.log_joint(given[0], scalar(0))));
    const Tensor away = unsqueeze(slots.continuous_part(given[0]), 0) - unsqueeze(base.means, 1);
    const Tensor weighted = unsqueeze(shares, 2) * away;
    Tensors sums = {sum(shares, 1), sum(weighted, 1), matmul(transpose(weighted), away)};
    if (slots.any()) sums.push_back(matmul(shares, flatten(slots.values_in(given[0]))));
    return sums;
  }

  CategoricalSlots slots_;
  CompiledFunction<Tensors(const Tensors&)> moments_;
};

// The `count` components that spread the most rows farthest become two each. These move apart along their
// first axes, and lean towards other values.
Mixture split(Mixture mixture, int64_t count) {
  std::ranges::sort(mixture, std::greater(), [](const Moments& moments) {
    return moments.rows * (moments.covariance.trace() + (moments.values * (1 - moments.values)).sum());
  });
  std::mt19937 random(mixture.size());
  for (int64_t k = 0; k < count; ++k) {
    Moments& one = mixture[k];
    Eigen::RowVectorXd step = one.mean;
    if (step.size() > 0) {
      const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> principal(one.covariance);
      step = 0.8 * std::sqrt(std::max(0.0, principal.eigenvalues().tail(1)[0])) *
             principal.eigenvectors().rightCols(1).transpose();
    }
    const Eigen::ArrayXd lean = one.values.unaryExpr(
        [&](double share) { return (random() % 2 == 0 ? 0.3 : -0.3) * share * (1 - share); });
    one.rows /= 2;
    one.covariance -= step.transpose() * step;
    const Moments other{one.rows, one.mean - step, one.covariance, one.values - lean};
    one.mean += step;
    one.values += lean;
    mixture.push_back(other);
  }
  return mixture;
}

}  // namespace

BaseDensity fit_base_density(const Tensor& rows, int64_t most, const CategoricalSlots& slots) {
  constexpr int64_t kRowsToChooseOn = 8192;
  constexpr int kIterations = 10;
  constexpr int kPatience = 3;
  const int64_t columns = slots.any() ? slots.continuous.size() : rows.size(1);
  const Fitter fitter(slots);
  const auto density = [&](const Mixture& of, double shrinkage) { return density_of(of, shrinkage, slots); };
  const BaseDensity standard =
      density({{1e9, Eigen::RowVectorXd::Zero(columns), Matrix::Identity(columns, columns),
                Eigen::ArrayXd::Ones(slots.any() ? slots.raised.size() : 0)}},
              0);
  const int64_t used = std::min(rows.size(0), kRowsToChooseOn);
  if (used < 2 * kFewestRows) return density(fitter.updated(standard, rows), 1);
  const Tensor validation = slice(rows, 0, 0, used / 4);
  const Tensor training = slice(rows, 0, used / 4, used);

  Mixture mixture = fitter.updated(standard, training);
  Mixture best;
  double best_shrinkage = 1;
  double best_likelihood = -std::numeric_limits<double>::infinity();
  for (int failures = 0, stage = 0;; ++stage) {
    ++failures;
    for (const double shrinkage : {3.0, 1.0, 0.1, 0.01}) {
      const double likelihood = Fitter::log_likelihood(density(mixture, shrinkage), validation);
      if (!best.empty() && !(likelihood > best_likelihood + 1e-3)) continue;
      std::tie(best, best_shrinkage, best_likelihood, failures) =
          std::tuple(mixture, shrinkage, likelihood, 0);
    }
    const auto count = std::ssize(mixture);
    if (failures == kPatience || count >= most || stage == 12) break;
    mixture = split(mixture, std::clamp<int64_t>(count / 2, 1, most - count));
    for (int i = 0; i < kIterations; ++i)
      mixture = fitter.updated(density(mixture, best_shrinkage), training);
  }
  for (int i = 0; i < 3; ++i) best = fitter.updated(density(best, best_shrinkage), rows);
  return density(best, best_shrinkage);
}

}  // namespace lehr
