#pragma once

// The algebra behind mixture.h, on the host and in Eigen's types.

#include <lehr/ops/tensor.h>

#include <Eigen/Core>
#include <functional>

namespace lehr::gaps {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Row = Eigen::RowVectorXd;
using RowView = Eigen::Ref<const Row>;

Matrix matrix_of(const Tensor& rows);
Tensor tensor_of(const Matrix& matrix, DType dtype = DType::f32);

// A covariance is block-diagonal, so that its cost grows linearly with very wide rows. It is kept as its
// blocks, one under the other.
struct Block {
  int64_t first = 0;
  int64_t size = 0;

  auto of(auto& stacked) const { return stacked.block(first, 0, size, size); }
};
std::vector<Block> blocks_of(int64_t dimensions, int64_t width);

// A weighted Gaussian, for rows in which NaN marks the hidden values.
class Gaussian {
 public:
  Gaussian(double weight, Row mean, Matrix covariance);

  double weight() const { return weight_; }
  const Row& mean() const { return mean_; }
  const Matrix& covariance() const { return covariance_; }
  const std::vector<Block>& blocks() const { return blocks_; }

  // log(weight · p(observed)).
  double log_joint(const RowView& row) const;
  // The row with its conditional mean in the gaps.
  Row completed(const RowView& row) const;
  // With a conditional draw, made from unit noise.
  Row completed(const RowView& row, const RowView& noise) const;
  // The conditional mean again, and `share` times the conditional covariance is added to `scatter`.
  Row expected(const RowView& row, double share, Matrix& scatter) const;

 private:
  struct Conditional;
  // Valid until this thread's next call.
  Conditional& given(const RowView& row, const Block& block) const;

  double weight_;
  Row mean_;
  Matrix covariance_;
  Matrix precision_;
  std::vector<Block> blocks_;
  double log_peak_;  // log_joint at the mean
};

// Calls body(i) for each i below `count`, on all threads.
void for_each_index(int64_t count, const std::function<void(int64_t)>& body);

// log_joint under each component.
Row log_joints(const std::vector<Gaussian>& components, const RowView& row);
// p(component | observed).
Row responsibilities(const std::vector<Gaussian>& components, const RowView& row);

}  // namespace lehr::gaps
