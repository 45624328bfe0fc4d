#include <lehr/models/energy.h>

#include <lehr/autodiff/functions.h>

namespace lehr {

Tensor per_example(const Tensor& values, const Tensor& batch) {
  require(values.size() == 1 || values.size() == batch.size(0),
          "there are {} examples, so expected as many numbers or just one, but got {}", batch.size(0),
          values.size());
  return reshape(values, Dims::filled(batch.rank(), 1).with(0, values.size()));
}

Tensor Condition::sigma_like(const Tensor& x) const {
  require(
      sigma.defined(),
      "this energy needs a noise level: train it with `loss=ncdsm`, or in C++ give it one with at_noise(σ)");
  return per_example(sigma, x);
}

Tensor Energy::operator()(const Tensor& x, const Condition& condition) const {
  require(x.rank() > 0, "an energy takes a batch of examples, not a scalar");
  const Tensor energies = function_(x, condition);
  const int64_t batch = x.size(0);
  require(energies.shape() == Shape{batch} || energies.shape() == Shape{batch, 1},
          "an energy must return one number per example, shape [{}], but this one returned shape {}", batch,
          energies.shape());
  return reshape(energies, {batch});
}

Tensor Energy::gradient(const Tensor& x) const {
  return grad([&](const Tensor& y) { return sum((*this)(y)); }, x);
}

ValueAnd<Tensor> Energy::with_gradient(const Tensor& x) const {
  return vjp([&](const Tensor& y) { return (*this)(y); }, x, full({x.size(0)}, 1, x.dtype(), x.device()));
}

Energy Energy::at_noise(const Tensor& sigma) const {
  return [energy = *this, sigma](const Tensor& x, const Condition& given) {
    return energy(x, {sigma, given.label});
  };
}

Energy Energy::at_noise(double sigma) const {
  return [energy = *this, sigma](const Tensor& x, const Condition& given) {
    return energy(x, {full({}, sigma, x.dtype(), x.device()), given.label});
  };
}

Energy Energy::of_class(const Tensor& label) const {
  return [energy = *this, label](const Tensor& x, const Condition& given) {
    return energy(x, {given.sigma, label});
  };
}

Energy operator+(const Energy& a, const Energy& b) {
  return [a, b](const Tensor& x, const Condition& given) { return a(x, given) + b(x, given); };
}

Energy operator*(double weight, const Energy& energy) {
  return [weight, energy](const Tensor& x, const Condition& given) { return weight * energy(x, given); };
}

}  // namespace lehr
