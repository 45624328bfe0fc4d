#pragma once

#include <lehr/autodiff/transforms.h>

namespace lehr {

// The noise level that sets the scale of a multiscale energy.
inline constexpr double kSigma0 = 0.1;

// A function from a batch [N, …] to one number per example, which stands for p(x) ∝ exp(−E(x)). An example's
// energy must not depend on the others. Any callable will do, if it returns [N] or [N, 1].
class Energy {
 public:
  template <class F>
    requires(!std::same_as<F, Energy> && std::is_invocable_r_v<Tensor, const F&, const Tensor&>)
  Energy(F function) : function_(std::move(function)) {}

  Tensor operator()(const Tensor& x) const;

  // ∇E for each example.
  Tensor gradient(const Tensor& x) const;

 private:
  Function function_;
};

}  // namespace lehr
