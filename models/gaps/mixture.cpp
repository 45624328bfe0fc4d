#include <lehr/models/gaps/mixture.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/gaps/gaussian.h>

#include <cmath>

namespace lehr {
namespace {

using gaps::Gaussian;
using gaps::Matrix;
using gaps::Row;
using gaps::RowView;

// `width` numbers for each row.
Tensor map_rows(const Tensor& rows, int64_t width, DType dtype,
                const std::function<Row(const RowView& row, int64_t index)>& f) {
  const Matrix x = gaps::matrix_of(rows);
  Matrix results(x.rows(), width);
  gaps::for_each_index(x.rows(), [&](int64_t i) { results.row(i) = f(x.row(i), i); });
  return gaps::tensor_of(results, dtype);
}

Tensor stacked(const std::vector<Gaussian>& components, const std::function<Matrix(const Gaussian&)>& part) {
  Tensors parts;
  for (const Gaussian& component : components) parts.push_back(gaps::tensor_of(part(component)));
  return stack(parts, 0);
}

}  // namespace

GaussianMixture::GaussianMixture(const Tensor& weights, const Tensor& means, const Tensor& covariances) {
  require(covariances.rank() == 3 && covariances.size() > 0 && covariances.size(2) <= covariances.size(1) &&
              means.shape() == covariances.shape().without(2) && weights.shape() == means.shape().without(1),
          "a mixture cannot have weights of shape {}, means of {} and covariances of {}", weights.shape(),
          means.shape(), covariances.shape());
  const std::vector<double> shares = weights.values();
  const Matrix centres = gaps::matrix_of(means);
  const Matrix blocks = gaps::matrix_of(reshape(covariances, {-1, covariances.size(2)}));
  require(std::ranges::all_of(shares, [](double share) { return share > 0 && share <= 1; }) &&
              !centres.hasNaN() && !blocks.hasNaN(),
          "the mixture's parameters are damaged");
  std::vector<Gaussian> components;
  for (int64_t k = 0; k < centres.rows(); ++k)
    components.emplace_back(shares[k], centres.row(k), blocks.middleRows(k * centres.cols(), centres.cols()));
  components_ = std::make_shared<const std::vector<Gaussian>>(std::move(components));
}

Tensor GaussianMixture::weights() const {
  std::vector<double> shares;
  for (const Gaussian& component : *components_) shares.push_back(component.weight());
  return tensor(shares);
}

Tensor GaussianMixture::means() const { return flatten(stacked(*components_, &Gaussian::mean)); }

Tensor GaussianMixture::covariances() const { return stacked(*components_, &Gaussian::covariance); }

void GaussianMixture::check_rows(const Tensor& rows) const {
  require(defined(), "this model has no mixture of its rows: train it again to get one");
  const int64_t dimensions = components_->front().mean().size();
  require(rows.rank() == 2 && rows.size(1) == dimensions,
          "the mixture takes rows of {} values, but the input has shape {}", dimensions, rows.shape());
}

Tensor GaussianMixture::log_marginal(const Tensor& rows) const {
  check_rows(rows);
  return logsumexp(map_rows(rows, std::ssize(*components_), DType::f64,
                            [&](const RowView& row, int64_t) { return log_joints(*components_, row); }),
                   1);
}

Tensor GaussianMixture::responsibilities(const Tensor& rows) const {
  check_rows(rows);
  const int64_t count = std::ssize(*components_);
  return map_rows(rows, count, DType::f32, [&](const RowView& row, int64_t) -> Row {
    return row.hasNaN() ? gaps::responsibilities(*components_, row) : Row(Row::Unit(count, 0));
  });
}

Tensor GaussianMixture::conditional_mean(const Tensor& rows, const Tensor& responsibilities) const {
  constexpr double kNegligible = 1e-6;
  check_rows(rows);
  require(responsibilities.shape() == rows.shape().with(1, std::ssize(*components_)),
          "responsibilities of shape {} are not those of these rows", responsibilities.shape());
  const Matrix shares = gaps::matrix_of(responsibilities);
  return map_rows(rows, rows.size(1), rows.dtype(), [&](const RowView& row, int64_t i) -> Row {
    Row total = Row::Zero(row.size());
    for (int64_t k = 0; k < shares.cols(); ++k) {
      if (shares(i, k) > kNegligible) total += shares(i, k) * (*components_)[k].completed(row);
    }
    return row.array().isNaN().select(total, row);
  });
}

Tensor GaussianMixture::completed(const Tensor& rows, const Tensor& components, const Tensor& noise) const {
  check_rows(rows);
  const std::vector<int64_t> chosen = components.values<int64_t>();
  require(noise.shape() == rows.shape() && std::ssize(chosen) == rows.size(0) &&
              std::ranges::all_of(chosen, [&](int64_t k) { return k >= 0 && k < std::ssize(*components_); }),
          "each row needs its own noise and one of the mixture's components");
  const Matrix unit = gaps::matrix_of(noise);
  return map_rows(rows, rows.size(1), rows.dtype(), [&](const RowView& row, int64_t i) -> Row {
    return row.hasNaN() ? (*components_)[chosen[i]].completed(row, unit.row(i)) : Row(row);
  });
}

Tensor draw_components(const Tensor& responsibilities, int64_t count, const Tensor& offsets) {
  const Matrix shares = gaps::matrix_of(responsibilities);
  const std::vector<double> starts = offsets.values();
  std::vector<int64_t> components;
  for (int64_t i = 0; i < shares.rows(); ++i) {
    for (int64_t j = 0; j < count; ++j) {
      double position = std::fmod(starts.at(i) + static_cast<double>(j) / static_cast<double>(count), 1) *
                        shares.row(i).sum();
      int64_t k = 0;
      while (k + 1 < shares.cols() && position >= shares(i, k)) position -= shares(i, k++);
      components.push_back(k);
    }
  }
  return Tensor::from(components, {shares.rows(), count});
}

}  // namespace lehr
