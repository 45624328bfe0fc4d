#include <lehr/models/energy.h>

#include <lehr/autodiff/functions.h>

namespace lehr {

Tensor Energy::operator()(const Tensor& x) const {
  require(x.rank() > 0, "an energy takes a batch of examples, not a scalar");
  const Tensor energies = function_(x);
  const int64_t batch = x.size(0);
  require(energies.shape() == Shape{batch} || energies.shape() == Shape{batch, 1},
          "an energy must return one number per example, shape [{}], but this one returned shape {}", batch,
          energies.shape());
  return reshape(energies, {batch});
}

Tensor Energy::gradient(const Tensor& x) const {
  return grad([&](const Tensor& y) { return sum((*this)(y)); }, x);
}

}  // namespace lehr
