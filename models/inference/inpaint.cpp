#include <lehr/models/inference/inpaint.h>

#include <lehr/autodiff/functions.h>

namespace lehr {

Tensor inpaint(const Target& target, const Tensor& examples, const Tensor& hidden, const Key& key,
               std::optional<int64_t> steps, const OnProgress& on_progress) {
  const Model& model = target.model;
  model.check_batch(examples.shape());
  const Tensor mask = broadcast_to(cast(hidden, DType::boolean), examples.shape());
  const Tensor known = model.units.encode(where(mask, 0, examples));
  const Generator generator(key.fold(0));

  // The known values get fresh noise as strong as that in the chains, so that the model sees one level.
  Target given = target;
  given.altered = true;
  given.energy = [&](const Tensor& x, const Condition& condition) {
    if (model.calibrated) {
      // The chain's own values at known places are unused, but must not wander off.
      return target.energy(where(mask, x, known)) + squared_norm(where(mask, 0, x), feature_axes(x)) / 2;
    }
    const Tensor noisy = known + condition.sigma_like(x) * normal_like(x, generator.next());
    return target.energy(where(mask, x, noisy), condition);
  };
  const Samples filled =
      sample_encoded(given, examples.shape(), key.fold(1), {.steps = steps, .on_progress = on_progress});
  return where(mask, model.units.decode(filled.values), examples);
}

}  // namespace lehr
