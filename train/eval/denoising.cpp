#include <lehr/train/eval/denoising.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/layers/conv.h>
#include <lehr/train/apply/denoise_data.h>
#include <lehr/train/data/pictures.h>

#include <cmath>

namespace lehr {
namespace {

constexpr size_t kMostShown = 12;

Tensor shown(const Tensors& examples) {
  constexpr int64_t kLongestSide = 128;
  Shape shape = examples[0].shape();
  if (shape.rank() != 4) return {};
  const std::span first = std::span(examples).first(std::min(examples.size(), kMostShown));
  for (const Tensor& image : first) {
    for (const int axis : {1, 2}) shape[axis] = std::min({shape[axis], image.size(axis), kLongestSide});
  }
  Tensors middles;
  for (const Tensor& image : first) middles.push_back(crop_to(image, shape));
  return concat(middles, 0);
}

// The same energy, for examples that are encoded already, and without clipping.
Model unitless(Model model) {
  model.units = {.fit = model.units.fit};
  return model;
}

}  // namespace

Tensors examples_to_denoise(const Dataset& data, int64_t most) {
  constexpr int64_t kMostValues = 12'000'000;
  constexpr int64_t kLongestSide = 2048;
  Tensors examples;
  for (int64_t values = 0; values < kMostValues && std::ssize(examples) < std::min(most, data.size());
       values += examples.back().size()) {
    const int64_t index = std::ssize(examples);
    if (!data.is_images() || data.fit() == Fit::resize) {
      examples.push_back(data.rows(index, 1));
      continue;
    }
    RawArray pixels = data.collection()[index];
    for (const int axis : {0, 1})
      pixels = pixels.sliced(axis, 0, std::min(pixels.shape()[axis], kLongestSide));
    const Example image = with_channels(read_pixels(pixels), data.example()[2]);
    examples.push_back(Tensor::from(image.values, image.shape.inserted(0, 1)));
  }
  return examples;
}

DenoisingTrial try_denoising(const Model& model, const Tensors& examples, double sigma, Told told,
                             const Key& key) {
  Tensors clean;
  Tensors noisy;
  Collection collection;
  for (const Tensor& example : examples) {
    clean.push_back(model.units.encode(example));
    noisy.push_back(clean.back() + sigma * normal_like(clean.back(), key.fold(std::ssize(noisy))));
    collection.append(RawArray::of(noisy.back().values<float>(), noisy.back().shape()));
  }
  const Model plain = unitless(model);
  const Dataset data(std::move(collection), model.architecture.example, Fit::exact, true);
  const std::optional<double> given = told == Told::sigma ? std::optional(sigma) : std::nullopt;

  DenoisingTrial trial{sigma};
  Tensors denoised;
  const auto count = static_cast<double>(examples.size());
  denoise_data(plain, data, noise_levels_of(plain, data, given), [&](const Example& result) {
    const Tensor& truth = clean[denoised.size()];
    const Tensor raw = Tensor::from(result.values, truth.shape());
    denoised.push_back(model.units.unit_range ? clamp(raw, 0, 1) : raw);
    trial.loss += mean(square(raw - truth)).item() / (sigma * sigma) / count;
    trial.psnr -= 10 * std::log10(std::max(1e-10, mean(square(denoised.back() - truth)).item())) / count;
  });
  trial.clean = shown(clean);
  trial.noisy = shown(noisy);
  trial.denoised = shown(denoised);
  return trial;
}

Tensor denoising_picture(const std::vector<DenoisingTrial>& trials) {
  Tensors rows = {trials[0].clean};
  for (const DenoisingTrial& trial : trials) rows.insert(rows.end(), {trial.noisy, trial.denoised});
  return image_grid(concat(rows, 0), rows[0].size(0));
}

}  // namespace lehr
