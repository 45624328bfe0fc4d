#pragma once

#include <lehr/ops/tensor.h>

namespace lehr {
namespace gaps {
class Gaussian;
}

// A mixture of Gaussians with full covariances. A model of a table keeps one of its encoded rows, because its
// marginals and conditionals are exact where the energy's need a sampler.
//
// Rows are [N, D], and NaN marks a hidden value. All of this runs on the host, so none can be compiled or
// differentiated. Copies share the parameters.
class GaussianMixture {
 public:
  GaussianMixture() = default;
  // [K], [K, D] and [K, D, B]. Each covariance is its diagonal blocks of B×B, one under the other, so where
  // B = D it is the usual matrix.
  GaussianMixture(const Tensor& weights, const Tensor& means, const Tensor& covariances);

  bool defined() const { return components_ != nullptr; }
  Tensor weights() const;
  Tensor means() const;
  Tensor covariances() const;

  // log q(observed) of each row, in f64.
  Tensor log_marginal(const Tensor& rows) const;

  // p(component | observed), as [N, K]. Rows without gaps need none, and get the first component.
  Tensor responsibilities(const Tensor& rows) const;
  // The rows with E[hidden | observed] in their gaps.
  Tensor conditional_mean(const Tensor& rows, const Tensor& responsibilities) const;
  // The rows with draws from the given components in their gaps. `noise` is unit noise of their shape, and
  // where it is 0 a draw is the component's conditional mean.
  Tensor completed(const Tensor& rows, const Tensor& components, const Tensor& noise) const;

 private:
  void check_rows(const Tensor& rows) const;

  std::shared_ptr<const std::vector<gaps::Gaussian>> components_;
};

// `count` components for each row, as [N, count], by systematic sampling: each is a draw from the row's
// responsibilities, and together they are as near to those as can be. `offsets` are [N], and uniform.
Tensor draw_components(const Tensor& responsibilities, int64_t count, const Tensor& offsets);

}  // namespace lehr
