#include <lehr/train/eval/distances.h>

#include <Eigen/Eigenvalues>

namespace lehr {
namespace {

using Matrix = Eigen::MatrixXd;

// A column for each vector.
Matrix columns_of(const Tensor& features, const Tensor& other) {
  require(features.rank() == 2 && features.size(0) >= 2 && features.size(-1) == other.size(-1),
          "a distance needs two sets of at least 2 vectors of one length, not shapes {} and {}",
          features.shape(), other.shape());
  return Matrix::Map(features.values().data(), features.size(1), features.size(0));
}

Matrix covariance_of(const Matrix& columns) {
  const Matrix centred = columns.colwise() - columns.rowwise().mean();
  return centred * centred.transpose() / static_cast<double>(columns.cols() - 1);
}

// Rounding can leave an eigenvalue just below zero.
Matrix square_root(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  const Matrix scaled = solver.eigenvectors() * solver.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal();
  return scaled * solver.eigenvectors().transpose();
}

Matrix kernel(const Matrix& a, const Matrix& b) {
  const Matrix products = a.transpose() * b;
  return (products.array() / static_cast<double>(a.rows()) + 1).cube();
}

double mean_off_diagonal(const Matrix& square) {
  return (square.sum() - square.trace()) / static_cast<double>(square.size() - square.rows());
}

}  // namespace

double frechet_distance(const Tensor& a, const Tensor& b) {
  const Matrix x = columns_of(a, b);
  const Matrix y = columns_of(b, a);
  const Matrix first = covariance_of(x);
  const Matrix second = covariance_of(y);
  const Matrix root = square_root(first);
  return (x.rowwise().mean() - y.rowwise().mean()).squaredNorm() + first.trace() + second.trace() -
         2 * square_root(root * second * root).trace();
}

double kernel_distance(const Tensor& a, const Tensor& b) {
  constexpr int64_t kMostVectors = 2500;
  const Matrix x = columns_of(a, b).leftCols(std::min(a.size(0), kMostVectors));
  const Matrix y = columns_of(b, a).leftCols(std::min(b.size(0), kMostVectors));
  return mean_off_diagonal(kernel(x, x)) + mean_off_diagonal(kernel(y, y)) - 2 * kernel(x, y).mean();
}

}  // namespace lehr
