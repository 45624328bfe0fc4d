#include <lehr/train/eval/samples.h>

#include <lehr/autodiff/compile.h>
#include <lehr/models/inference/impute.h>
#include <lehr/train/data/pictures.h>
#include <lehr/train/data/plots.h>

namespace lehr {

Tensor first_examples(const Dataset& data, int64_t most) {
  constexpr int64_t kMostValues = 1 << 21;
  return data.rows(0, std::min({data.size(), most, ceil_div(kMostValues, data.example().product())}));
}

Dataset shuffled_part(const Dataset& data, int64_t most) {
  constexpr int64_t kMostValues = 1 << 26;
  return data.shuffled(std::min({data.size(), most, 1 + ceil_div(kMostValues, data.example().product())}));
}

Tensor encoded_examples(const Model& model, const Dataset& data, int64_t count) {
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < count; ++i) indices.push_back(i * data.size() / count);
  const Key key = Key(count).fold(-1);
  return model.units.encode(with_gaps_drawn(model, data.batch(indices), key.fold(0)), key.fold(1));
}

Tensor samples_picture(const Model& model, const Tensor& samples, const Dataset& data) {
  if (data.is_images()) return image_grid(samples);
  constexpr int64_t kMostPoints = 5000;
  const Dataset shown = shuffled_part(data, kMostPoints);
  const Landscape energy = compile([&](const Tensor& points) { return model(points); });
  return plot_table(samples, first_examples(shown, kMostPoints), model.units.features, energy);
}

}  // namespace lehr
