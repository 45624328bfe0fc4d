#include <lehr/train/apply/gaps.h>

#include <lehr/train/apply/piecewise.h>

namespace lehr {
namespace {

Dataset completed(const Dataset& data, const std::function<Tensor(const Tensor& rows, int64_t first)>& fill) {
  if (data.complete().size() == data.size()) return data;
  const int64_t most = ceil_div(kValuesInABatch, data.example()[0]);
  std::vector<float> values;
  values.reserve(data.size() * data.example()[0]);
  for (int64_t first = 0; first < data.size(); first += most) {
    const auto filled = fill(data.rows(first, std::min(most, data.size() - first)), first).values<float>();
    values.insert(values.end(), filled.begin(), filled.end());
  }
  return Dataset(
      data.collection().with_values(RawArray::of(values, data.example().inserted(0, data.size()))));
}

}  // namespace

Dataset with_gaps_filled(const Model& model, const Dataset& data) {
  return completed(data, [&](const Tensor& rows, int64_t) { return with_gaps_filled(model, rows); });
}

Dataset with_gaps_drawn(const Model& model, const Dataset& data, const Key& key) {
  return completed(
      data, [&](const Tensor& rows, int64_t first) { return with_gaps_drawn(model, rows, key.fold(first)); });
}

}  // namespace lehr
