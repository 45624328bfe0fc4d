#include <lehr/models/inference/inpaint.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/cuts.h>

namespace lehr {
namespace {

Tensor fill_whole(const Target& target, const Tensor& examples, const Tensor& mask, const Key& key,
                  const Sampling& sampling) {
  const Model& model = target.model;
  model.check_batch(examples.shape());
  const Tensor known = model.units.encode(where(mask, 0, examples));
  const Generator generator(key.fold(0));

  // The known values get fresh noise as strong as that in the chains, so that the model sees one level.
  Target given = target;
  given.energy = [&](const Tensor& x, const Condition& condition) {
    if (model.calibrated) {
      // The chain's own values at known places are unused, but must not wander off.
      return target.energy(where(mask, x, known)) + squared_norm(where(mask, 0, x), feature_axes(x)) / 2;
    }
    const Tensor noisy = known + condition.sigma_like(x) * normal_like(x, generator.next());
    return target.energy(where(mask, x, noisy), condition);
  };
  return where(mask,
               model.units.decode(sample_encoded(given, examples.shape(), key.fold(1), sampling).values),
               examples);
}

Cuts windows_along(int axis, const Model& model, const Tensor& images) {
  constexpr int64_t kLongestWindow = 256;
  const int64_t side = images.size(axis);
  if (const auto locality = model.locality()) return Cuts::tiles(side, kLongestWindow, {locality->reach});
  const int64_t patch = model.architecture.example[axis - 1];
  require(side >= patch, "images of shape {} are smaller than the model's {}", images.shape(),
          model.architecture.example);
  return Cuts::patches(side, patch);
}

// What one window fills in is known to the next.
Tensor fill_by_windows(const Target& target, Tensor images, Tensor missing, const Key& key,
                       const Sampling& sampling) {
  const Cuts rows = windows_along(1, target.model, images);
  const Cuts columns = windows_along(2, target.model, images);
  const int64_t windows = rows.count() * columns.count();
  for (int64_t index = 0; index < windows; ++index) {
    const int64_t row = index / columns.count();
    const int64_t column = index % columns.count();
    const Dims before{0, rows.starts[row], columns.starts[column], 0};
    const Dims after{0, images.size(1) - before[1] - rows.length, images.size(2) - before[2] - columns.length,
                     0};
    const auto window = [&](const Tensor& x) {
      return slice(slice(x, 1, before[1], before[1] + rows.length), 2, before[2], before[2] + columns.length);
    };
    const Tensor trusted = Tensor::from(rows.weights[row], {1, rows.length, 1, 1}) *
                               Tensor::from(columns.weights[column], {1, 1, columns.length, 1}) >
                           0;
    const Tensor wanted = window(missing) & trusted;
    if (max(cast(wanted, DType::f32)).item() == 0) continue;

    Sampling counted = sampling;
    if (sampling.on_progress)
      counted.on_progress = [&](int64_t done) {
        sampling.on_progress((index * *sampling.steps + done) / windows);
      };
    const Tensor filled = fill_whole(target, window(images), window(missing), key.fold(index), counted);
    const Tensor done = pad(wanted, before, after);
    images = where(done, pad(filled, before, after), images);
    missing = missing & !done;
  }
  return images;
}

}  // namespace

Sampling inpainting_sampler(Target target, std::optional<int64_t> steps) {
  target.is_product = true;  // of the model and what is known
  return resolved(target, {.steps = steps});
}

Tensor inpaint(const Target& target, const Tensor& examples, const Tensor& hidden, const Key& key,
               std::optional<int64_t> steps, const OnProgress& on_progress) {
  const Model& model = target.model;
  const Tensor mask = broadcast_to(cast(hidden, DType::boolean), examples.shape());
  Sampling sampling = inpainting_sampler(target, steps);
  sampling.on_progress = on_progress;
  const bool in_windows = examples.rank() == 4 && examples.shape().without(0) != model.architecture.example;
  return in_windows ? fill_by_windows(target, examples, mask, key, sampling)
                    : fill_whole(target, examples, mask, key, sampling);
}

}  // namespace lehr
