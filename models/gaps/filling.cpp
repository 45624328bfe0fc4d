#include <lehr/models/gaps/filling.h>

#include <lehr/autodiff/functions.h>

namespace lehr {
namespace {

Tensor within(const Support& support, const Tensor& encoded) {
  if (!support.is_known()) return encoded;
  return clamp(encoded, tensor(support.lowest, encoded.dtype()), tensor(support.highest, encoded.dtype()));
}

}  // namespace

Tensor evidence_of(const Model& model, const Tensor& rows) {
  return within(model.support, model.units.encode(rows));
}

Tensor valid_values(const Model& model, const Tensor& encoded) {
  return model.units.decode(within(model.support, encoded));
}

Tensor draws_from(const GaussianMixture& mixture, const Tensor& evidence, const Tensor& responsibilities,
                  int64_t count, const Key& key) {
  const Tensor copies = repeat_rows(evidence, count);
  const Tensor components =
      draw_components(responsibilities, count, uniform({evidence.size(0)}, key.fold(0)));
  return mixture.completed(copies, components, normal_like(copies, key.fold(1)));
}

Tensor repeat_rows(const Tensor& rows, int64_t count) {
  return reshape(broadcast_to(unsqueeze(rows, 1), rows.shape().inserted(1, count)), {-1, rows.size(1)});
}

}  // namespace lehr
