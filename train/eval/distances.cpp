#include <lehr/train/eval/distances.h>

#include <Eigen/Eigenvalues>

namespace lehr {
namespace {

using Matrix = Eigen::MatrixXd;
using Solver = Eigen::SelfAdjointEigenSolver<Matrix>;

// A column for each vector.
Matrix columns_of(const Tensor& features, const Tensor& other) {
  require(features.rank() == 2 && features.size(0) >= 2 && features.size(-1) == other.size(-1),
          "a distance needs two sets of at least 2 vectors of one length, not shapes {} and {}",
          features.shape(), other.shape());
  return Matrix::Map(features.values().data(), features.size(1), features.size(0));
}

// The covariance is F Fᵀ.
Matrix covariance_factor(const Matrix& columns) {
  return (columns.colwise() - columns.rowwise().mean()) / std::sqrt(static_cast<double>(columns.cols() - 1));
}

// Rounding can leave an eigenvalue just below zero.
Eigen::VectorXd roots_of(const Solver& solver) { return solver.eigenvalues().cwiseMax(0).cwiseSqrt(); }

// A factor of the same covariance with no more columns than rows.
Matrix narrowed(const Matrix& factor) {
  if (factor.cols() <= factor.rows()) return factor;
  const Solver solver(factor * factor.transpose());
  return solver.eigenvectors() * roots_of(solver).asDiagonal();
}

Matrix kernel(const Matrix& a, const Matrix& b) {
  const Matrix products = a.transpose() * b;
  return (products.array() / static_cast<double>(a.rows()) + 1).cube();
}

double mean_off_diagonal(const Matrix& square) {
  return (square.sum() - square.trace()) / static_cast<double>(square.size() - square.rows());
}

}  // namespace

// F Fᵀ G Gᵀ has the nonzero eigenvalues of FᵀG (FᵀG)ᵀ, whose side is the least of D and the sets' sizes.
double frechet_distance(const Tensor& a, const Tensor& b) {
  Matrix x = columns_of(a, b);
  Matrix y = columns_of(b, a);
  if (x.cols() > y.cols()) x.swap(y);
  const Matrix f = narrowed(covariance_factor(x));
  const Matrix g = covariance_factor(y);
  const Matrix cross = f.transpose() * g;
  return (x.rowwise().mean() - y.rowwise().mean()).squaredNorm() + f.squaredNorm() + g.squaredNorm() -
         2 * roots_of(Solver(cross * cross.transpose(), Eigen::EigenvaluesOnly)).sum();
}

double kernel_distance(const Tensor& a, const Tensor& b) {
  constexpr int64_t kMostVectors = 2500;
  const Matrix x = columns_of(a, b).leftCols(std::min(a.size(0), kMostVectors));
  const Matrix y = columns_of(b, a).leftCols(std::min(b.size(0), kMostVectors));
  return mean_off_diagonal(kernel(x, x)) + mean_off_diagonal(kernel(y, y)) - 2 * kernel(x, y).mean();
}

}  // namespace lehr
