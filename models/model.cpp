#include <lehr/models/model.h>

#include <lehr/autodiff/elementwise.h>

namespace lehr {

Tensor Units::encode(const Tensor& x) const {
  if (!shift.defined()) return x;
  return (x - cast(shift, x.dtype())) / cast(where(scale > 0, scale, 1), x.dtype());
}

Tensor Units::decode(const Tensor& x) const {
  if (shift.defined()) return x * cast(scale, x.dtype()) + cast(shift, x.dtype());
  return unit_range ? clamp(x, 0, 1) : x;
}

Model::Model(Architecture shape, Parameters weights)
    : architecture(std::move(shape)),
      parameters(std::move(weights)),
      energy(build_energy(parameters, architecture)) {}

void Model::check_batch(const Shape& batch) const {
  require(batch.rank() > 0 && batch.without(0) == architecture.example,
          "the model takes a batch of examples of shape {}, but the input has shape {}", architecture.example,
          batch);
}

Tensor Model::operator()(const Tensor& x) const {
  check_batch(x.shape());
  return energy(units.encode(x));
}

}  // namespace lehr
