#include <lehr/models/gaps/gaussian.h>

#include <lehr/autodiff/creation.h>
#include <lehr/ops/cpu/threads.h>

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>

namespace lehr::gaps {
namespace {

const double kLogRootTwoPi = std::log(2 * std::numbers::pi) / 2;

}  // namespace

Matrix matrix_of(const Tensor& rows) {
  constexpr double kLargest = 1e30;  // whose square is still finite
  std::vector<double> values = rows.values();
  for (double& value : values) value = std::clamp(value, -kLargest, kLargest);
  return Eigen::Map<const Matrix>(values.data(), rows.size(0), rows.shape().without(0).product());
}

Tensor tensor_of(const Matrix& matrix, DType dtype) {
  return tensor({matrix.data(), matrix.data() + matrix.size()}, {matrix.rows(), matrix.cols()}, dtype);
}

std::vector<Block> blocks_of(int64_t dimensions, int64_t width) {
  std::vector<Block> blocks;
  for (int64_t first = 0; first < dimensions; first += width)
    blocks.push_back({first, std::min(width, dimensions - first)});
  return blocks;
}

// With precision Λ and residual r, which is 0 at the hidden places h, let Λ_hh = LLᵀ and u = L⁻¹(Λr)_h. Then
// x_h = μ_h + L⁻ᵀ(ε − u) for unit noise ε. Only Λ_hh is factorised, which is as small as the gaps are few. At
// that size plain loops are several times faster than Eigen's solvers.
struct Gaussian::Conditional {
  std::vector<int64_t> hidden;  // places in the row
  Row residual;
  Matrix factor;  // L, in the top left corner
  Row u;
  double distance = 0;  // Mahalanobis, squared, of the observed values

  int64_t size() const { return std::ssize(hidden); }

  // The first i entries of row i hold Λ's on entry, and u[i] holds (Λr)'s.
  void factorise_row(int64_t i) {
    for (int64_t j = 0; j <= i; ++j) {
      double rest = factor(i, j);
      for (int64_t k = 0; k < j; ++k) rest -= factor(i, k) * factor(j, k);
      factor(i, j) = j < i ? rest / factor(j, j) : std::sqrt(rest);
    }
    for (int64_t k = 0; k < i; ++k) u[i] -= factor(i, k) * u[k];
    u[i] /= factor(i, i);
  }

  // v ← L⁻ᵀv, where only the first `count` entries are not 0.
  void solve_transposed(double* v, int64_t count) const {
    for (int64_t i = count - 1; i >= 0; --i) {
      v[i] /= factor(i, i);
      for (int64_t k = 0; k < i; ++k) v[k] -= factor(i, k) * v[i];
    }
  }

  // Sets x_h = μ_h − L⁻ᵀu, and uses up u.
  void fill(Row& row, const Row& mean) {
    solve_transposed(u.data(), size());
    for (int64_t i = 0; i < size(); ++i) row[hidden[i]] = mean[hidden[i]] - u[i];
  }
};

Gaussian::Gaussian(double weight, Row mean, Matrix covariance)
    : weight_(weight),
      mean_(std::move(mean)),
      covariance_(std::move(covariance)),
      precision_(Matrix::Zero(covariance_.rows(), covariance_.cols())),
      blocks_(blocks_of(covariance_.rows(), covariance_.cols())),
      log_peak_(std::log(weight) - static_cast<double>(mean_.size()) * kLogRootTwoPi) {
  for (const Block& block : blocks_) {
    const Eigen::LLT<Matrix> cholesky(Matrix(block.of(covariance_)));
    require(cholesky.info() == Eigen::Success, "a covariance of the mixture is not positive definite");
    Matrix inverse = Matrix::Identity(block.size, block.size);
    cholesky.solveInPlace(inverse);
    block.of(precision_) = inverse;
    log_peak_ -= cholesky.matrixLLT().diagonal().array().log().sum();
  }
}

Gaussian::Conditional& Gaussian::given(const RowView& row, const Block& block) const {
  thread_local Conditional scratch;
  thread_local Row pull;
  Conditional& found = scratch;
  const int64_t width = precision_.cols();
  found.factor.resize(width, width);
  for (Row* const vector : {&found.residual, &found.u, &pull}) vector->resize(width);
  found.hidden.clear();
  auto residual = found.residual.head(block.size);
  residual = row.segment(block.first, block.size) - mean_.segment(block.first, block.size);
  for (int64_t i = 0; i < block.size; ++i) {
    if (!std::isnan(residual[i])) continue;
    residual[i] = 0;
    found.hidden.push_back(block.first + i);
  }
  pull.head(block.size).transpose().noalias() = block.of(precision_) * residual.transpose();
  for (int64_t i = 0; i < found.size(); ++i) {
    for (int64_t j = 0; j <= i; ++j)
      found.factor(i, j) = precision_(found.hidden[i], found.hidden[j] - block.first);
    found.u[i] = pull[found.hidden[i] - block.first];
    found.factorise_row(i);
  }
  found.distance = residual.dot(pull.head(block.size)) - found.u.head(found.size()).squaredNorm();
  return found;
}

double Gaussian::log_joint(const RowView& row) const {
  double total = log_peak_;
  for (const Block& block : blocks_) {
    const Conditional& found = given(row, block);
    total += static_cast<double>(found.size()) * kLogRootTwoPi - found.distance / 2 -
             found.factor.diagonal().head(found.size()).array().log().sum();
  }
  return total;
}

Row Gaussian::completed(const RowView& row) const { return completed(row, Row::Zero(row.size())); }

Row Gaussian::completed(const RowView& row, const RowView& noise) const {
  Row result = row;
  for (const Block& block : blocks_) {
    Conditional& found = given(row, block);
    for (int64_t i = 0; i < found.size(); ++i) found.u[i] -= noise[found.hidden[i]];
    found.fill(result, mean_);
  }
  return result;
}

Row Gaussian::expected(const RowView& row, double share, Matrix& scatter) const {
  Row result = row;
  for (const Block& block : blocks_) {
    Conditional& found = given(row, block);
    found.fill(result, mean_);
    // The covariance L⁻ᵀL⁻¹ is the sum of vvᵀ over the columns v of L⁻ᵀ.
    for (int64_t last = 0; last < found.size(); ++last) {
      Row& v = found.u;
      v.head(last).setZero();
      v[last] = 1;
      found.solve_transposed(v.data(), last + 1);
      for (int64_t i = 0; i <= last; ++i) {
        for (int64_t j = 0; j <= last; ++j)
          scatter(found.hidden[i], found.hidden[j] - block.first) += share * v[i] * v[j];
      }
    }
  }
  return result;
}

void for_each_index(int64_t count, const std::function<void(int64_t)>& body) {
  const int64_t tasks = std::min(count, 4 * int64_t{thread_count()});
  cpu::parallel_for(thread_count(), tasks, [&](int64_t task) {
    const cpu::Share share(count, tasks, task);
    for (int64_t i = share.begin; i < share.end; ++i) body(i);
  });
}

Row log_joints(const std::vector<Gaussian>& components, const RowView& row) {
  Row logs(components.size());
  for (int64_t k = 0; k < logs.size(); ++k) logs[k] = components[k].log_joint(row);
  return logs;
}

Row responsibilities(const std::vector<Gaussian>& components, const RowView& row) {
  if (components.size() == 1) return Row::Ones(1);
  const Row logs = log_joints(components, row);
  const Row odds = (logs.array() - logs.maxCoeff()).exp();
  return odds / odds.sum();
}

}  // namespace lehr::gaps
