#include <lehr/models/gaps/em.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/gaps/gaussian.h>

#include <utility>

namespace lehr {
namespace {

using gaps::Block;
using gaps::Gaussian;
using gaps::Matrix;
using gaps::Row;
using Components = std::vector<Gaussian>;

constexpr int64_t kWidestBlock = 128;
constexpr int64_t kMostParameters = 1 << 18;
constexpr std::array<int64_t, 4> kSizes = {4, 8, 16, 32};
constexpr int64_t kRowsInAFit = 2048;
constexpr int64_t kRowsForAComponent = 16;
// A component of fewer rows would give one away to whoever has the model.
constexpr double kFewestRows = 5;

struct Moments {
  double rows = 0;
  Row mean;
  Matrix scatter;  // about the mean
};

// The E-step, for one component.
Moments expected_moments(const Gaussian& component, const Matrix& x, const Row& shares) {
  constexpr double kNegligible = 1e-3;
  std::vector<int64_t> members;
  for (int64_t i = 0; i < x.rows(); ++i) {
    if (shares[i] > kNegligible) members.push_back(i);
  }
  Moments moments{0, Row::Zero(x.cols()), Matrix::Zero(x.cols(), component.covariance().cols())};
  if (members.empty()) return moments;
  Matrix filled(members.size(), x.cols());
  for (int64_t row = 0; const int64_t i : members) {
    filled.row(row) = component.expected(x.row(i), shares[i], moments.scatter);
    moments.mean += shares[i] * filled.row(row++);
    moments.rows += shares[i];
  }
  moments.mean /= moments.rows;
  for (int64_t row = 0; const int64_t i : members) {
    filled.row(row) = std::sqrt(shares[i]) * (filled.row(row) - moments.mean);
    ++row;
  }
  for (const Block& block : component.blocks()) {
    const auto part = filled.middleCols(block.first, block.size);
    block.of(moments.scatter).noalias() += part.transpose() * part;
  }
  return moments;
}

// The M-step. Each covariance is shrunk towards the pooled one, and that towards its diagonal, by priors that
// are worth some rows for each dimension.
Components maximised(const std::vector<Moments>& all) {
  constexpr double kLeastVariance = 1e-3;
  constexpr double kRounding = 1e-5;  // a ridge that keeps it positive definite in f32
  const int64_t dimensions = all[0].scatter.rows();
  const int64_t width = all[0].scatter.cols();
  const double prior_rows = static_cast<double>(width) / 2;
  double rows = 0;
  Matrix pooled = Matrix::Zero(dimensions, width);
  for (const Moments& moments : all) {
    rows += moments.rows;
    pooled += moments.scatter;
  }
  pooled /= rows + prior_rows;
  for (int64_t i = 0; i < dimensions; ++i) pooled(i, i % width) *= 1 + prior_rows / rows;

  Components components;
  for (const Moments& moments : all) {
    Matrix covariance = (moments.scatter + prior_rows * pooled) / (moments.rows + prior_rows);
    for (int64_t i = 0; i < dimensions; ++i)
      covariance(i, i % width) += kLeastVariance + kRounding * covariance(i, i % width);
    components.emplace_back(moments.rows / rows, moments.mean, std::move(covariance));
  }
  return components;
}

// `shares` is [rows, components].
Components updated(const Components& components, const Matrix& x, const Matrix& shares) {
  std::vector<Moments> all(components.size());
  gaps::for_each_index(std::ssize(all), [&](int64_t k) {
    all[k] = expected_moments(components[k], x, shares.col(k).transpose());
  });
  if (all.size() > 1) std::erase_if(all, [](const Moments& moments) { return moments.rows < kFewestRows; });
  return maximised(all);
}

Components em(Components components, const Matrix& x, int iterations) {
  for (int iteration = 0; iteration < iterations; ++iteration) {
    Matrix shares(x.rows(), components.size());
    gaps::for_each_index(x.rows(),
                         [&](int64_t i) { shares.row(i) = responsibilities(components, x.row(i)); });
    components = updated(components, x, shares);
  }
  return components;
}

// Where whether a value is missing depends on the others, EM may need dozens of iterations.
Gaussian one_gaussian(const Matrix& x) {
  constexpr double kTolerance = 2e-3;
  constexpr int64_t kMostWork = 1 << 27;
  const int64_t width = ceil_div(x.cols(), ceil_div(x.cols(), kWidestBlock));
  Matrix identity = Matrix::Zero(x.cols(), width);
  for (int64_t i = 0; i < x.cols(); ++i) identity(i, i % width) = 1;
  Gaussian gaussian(1, Row::Zero(x.cols()), identity);
  const int64_t iterations = x.hasNaN() ? std::clamp<int64_t>(kMostWork / (x.size() * width), 8, 100) : 1;
  for (int64_t iteration = 0; iteration < iterations; ++iteration) {
    const Gaussian before = std::exchange(gaussian, em({gaussian}, x, 1)[0]);
    if ((gaussian.covariance() - before.covariance()).cwiseAbs().maxCoeff() < kTolerance) break;
  }
  return gaussian;
}

// Each row's cluster, one-hot. The first centres are the rows at `seeds`, which run from 0 to 1.
Matrix k_means(const Matrix& x, const std::vector<double>& seeds) {
  constexpr int kIterations = 4;
  Matrix centres(seeds.size(), x.cols());
  for (int64_t k = 0; k < centres.rows(); ++k)
    centres.row(k) = x.row(static_cast<int64_t>(seeds[k] * static_cast<double>(x.rows())));
  Matrix members(x.rows(), centres.rows());
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    members.setZero();
    gaps::for_each_index(x.rows(), [&](int64_t i) {
      Eigen::Index nearest = 0;
      (centres.rowwise() - x.row(i)).rowwise().squaredNorm().minCoeff(&nearest);
      members(i, nearest) = 1;
    });
    centres.noalias() = members.transpose() * x;
    for (int64_t k = 0; k < centres.rows(); ++k) centres.row(k) /= std::max(1.0, members.col(k).sum());
  }
  return members;
}

// More iterations would only fit the rows' own noise.
Components split(const Gaussian& whole, const Matrix& x, int64_t count, const Key& key) {
  constexpr int kIterations = 3;
  Matrix filled(x.rows(), x.cols());
  gaps::for_each_index(x.rows(), [&](int64_t i) { filled.row(i) = whole.completed(x.row(i)); });
  const Matrix members = k_means(filled, uniform({count}, key).values());
  return em(updated(Components(count, whole), x, members), x, kIterations);
}

GaussianMixture average_of(const std::vector<Components>& mixtures) {
  std::vector<double> weights;
  Tensors means;
  Tensors covariances;
  for (const Components& mixture : mixtures) {
    for (const Gaussian& component : mixture) {
      weights.push_back(component.weight() / static_cast<double>(mixtures.size()));
      means.push_back(gaps::tensor_of(component.mean()));
      covariances.push_back(gaps::tensor_of(component.covariance()));
    }
  }
  return {tensor(weights), concat(means, 0), stack(covariances, 0)};
}

}  // namespace

int64_t rows_for_mixture(int64_t dimensions) {
  constexpr int64_t kMostValues = 1 << 21;
  return std::clamp<int64_t>(kMostValues / dimensions, 256, std::ssize(kSizes) * kRowsInAFit);
}

GaussianMixture fit_mixture(const Tensor& rows, const Key& key) {
  require(rows.rank() == 2 && rows.size() > 0, "a mixture cannot be fitted to rows of shape {}",
          rows.shape());
  const Matrix x = gaps::matrix_of(rows);
  const Gaussian whole = one_gaussian(x);
  std::vector<Components> mixtures = {{whole}};
  // Where there are enough rows, each mixture has its own.
  const int64_t each = std::min<int64_t>(x.rows(), kRowsInAFit);
  int64_t room = kMostParameters / whole.covariance().size() - 1;
  for (int64_t index = 0; index < std::ssize(kSizes); ++index) {
    const int64_t count = std::min({kSizes[index], each / kRowsForAComponent, room});
    if (count < 2) break;
    room -= count;
    const int64_t first = (x.rows() - each) * index / (std::ssize(kSizes) - 1);
    mixtures.push_back(split(whole, x.middleRows(first, each), count, key.fold(index)));
  }
  return average_of(mixtures);
}

}  // namespace lehr
