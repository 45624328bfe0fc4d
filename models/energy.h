#pragma once

#include <lehr/autodiff/transforms.h>

namespace lehr {

// The noise level that sets the scale of a multiscale energy.
inline constexpr double kSigma0 = 0.1;

// What an energy may be told besides the examples. Each is undefined, or has one entry for each example or
// one for all.
struct Condition {
  Tensor sigma;  // the level of the noise in them
  Tensor label;  // their classes, as i64; −1 is any class

  // σ, shaped to broadcast against the batch x. Throws if there is none.
  Tensor sigma_like(const Tensor& x) const;
};

// A vector of one number for each example, or one for all, shaped to broadcast against the batch.
Tensor per_example(const Tensor& values, const Tensor& batch);

template <class F>
concept TakesCondition = std::is_invocable_r_v<Tensor, const F&, const Tensor&, const Condition&>;

// A function from a batch [N, …] to one number per example, which stands for p(x) ∝ exp(−E(x)). An example's
// energy must not depend on the others. Any callable of (x) or (x, condition) will do, if it returns [N] or
// [N, 1].
class Energy {
 public:
  template <class F>
    requires(!std::same_as<F, Energy> && TakesCondition<F>)
  Energy(F function) : function_(std::move(function)) {}

  template <class F>
    requires(!std::same_as<F, Energy> && !TakesCondition<F> &&
             std::is_invocable_r_v<Tensor, const F&, const Tensor&>)
  Energy(F function)
      : function_([f = std::move(function)](const Tensor& x, const Condition&) { return f(x); }) {}

  Tensor operator()(const Tensor& x, const Condition& condition = {}) const;

  // ∇E for each example.
  Tensor gradient(const Tensor& x) const;
  ValueAnd<Tensor> with_gradient(const Tensor& x) const;

  // The same energy with a part of its condition fixed. One that does not take that part, or has it fixed
  // already, is unchanged.
  Energy at_noise(const Tensor& sigma) const;
  Energy at_noise(double sigma) const;
  Energy of_class(const Tensor& label) const;

  // A sum is the product of the densities, and E / T is the density at temperature T.
  friend Energy operator+(const Energy& a, const Energy& b);
  friend Energy operator*(double weight, const Energy& energy);
  friend Energy operator/(const Energy& energy, double temperature) { return 1 / temperature * energy; }

 private:
  std::function<Tensor(const Tensor&, const Condition&)> function_;
};

}  // namespace lehr
