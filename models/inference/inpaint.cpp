#include <lehr/models/inference/inpaint.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/cuts.h>

#include <cmath>

namespace lehr {
namespace {

Tensor fill_whole(const Target& target, const Tensor& examples, const Tensor& mask, const Key& key,
                  const Sampling& sampling) {
  const Model& model = target.model;
  model.check_batch(examples.shape());
  const Tensor known = model.units.encode(where(mask, 0, examples));
  const Tensor hidden = model.units.to_slots(cast(mask, known.dtype())) > 0;
  const Generator generator(key.fold(0));

  const Tensor once_noised = known + target.noise * normal_like(known, key.fold(2));
  const double variance = std::pow(model.architecture.deviation, 2) + target.noise * target.noise;

  // The known values get noise as strong as that in the chains, so that the model sees one level.
  Target given = target.transformed([&](const Energy& energy) -> Energy {
    return [&, energy](const Tensor& x, const Condition& condition) {
      if (condition.sigma.defined() && target.noise > 0) {
        const Tensor noisy = known + condition.sigma_like(x) * normal_like(x, generator.next());
        return energy(where(hidden, x, noisy), condition);
      }
      // A Metropolis test needs the same energy every time. The chain's own values at known places are
      // unused, but must not wander off.
      return energy(where(hidden, x, once_noised)) +
             squared_norm(where(hidden, 0, x), feature_axes(x)) / (2 * variance);
    };
  });
  given.is_altered = true;
  return where(mask, model.units.decode(sample_encoded(given, known.shape(), key.fold(1), sampling).values),
               examples);
}

// The same one in each image of a batch.
struct Rectangle {
  Dims start = {0, 0, 0, 0};
  Shape shape;

  Tensor cut_from(Tensor images) const {
    for (const int axis : {1, 2}) images = slice(images, axis, start[axis], start[axis] + shape[axis]);
    return images;
  }

  Tensor padded_to(const Shape& whole, const Tensor& part) const {
    return pad(part, start, {0, whole[1] - start[1] - shape[1], whole[2] - start[2] - shape[2], 0});
  }
};

// What is within the model's reach of the marked pixels, on its grid, or nothing if none are marked.
std::optional<Rectangle> surroundings(const Tensor& marked, const Model& model) {
  const Tensor anywhere = max(cast(marked, DType::f32), {0, 3}, Keep::dims);
  Rectangle window{.shape = marked.shape()};
  for (const int axis : {1, 2}) {
    const std::vector<float> lines = max(anywhere, 3 - axis).values<float>();
    const int64_t side = std::ssize(lines);
    const auto [reach, grid] = model.locality().value_or(Locality{side});
    const int64_t before = std::ranges::find(lines, 1) - lines.begin();
    const int64_t after = std::find(lines.rbegin(), lines.rend(), 1) - lines.rbegin();
    if (before == side) return std::nullopt;
    window.start[axis] = std::max<int64_t>(0, before - reach) / grid * grid;
    window.shape[axis] = std::min(side, round_up(side - after + reach, grid)) - window.start[axis];
  }
  return window;
}

using Filler = std::function<Tensor(const Tensor& images, const Tensor& missing)>;

// Fills in the pixels that are wanted, and shows `fill` only their surroundings.
Tensor fill_around(const Tensor& wanted, const Model& model, const Tensor& images, const Tensor& missing,
                   const Filler& fill) {
  const std::optional<Rectangle> window = surroundings(wanted, model);
  if (!window) return images;
  const Tensor filled = fill(window->cut_from(images), window->cut_from(missing));
  return where(wanted, window->padded_to(images.shape(), filled), images);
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
    const Rectangle window{{0, rows.starts[row], columns.starts[column], 0},
                           images.shape().with(1, rows.length).with(2, columns.length)};
    const Tensor trusted = Tensor::from(rows.weights[row], {1, rows.length, 1, 1}) *
                               Tensor::from(columns.weights[column], {1, 1, columns.length, 1}) >
                           0;
    const Tensor wanted = window.cut_from(missing) & trusted;
    if (max(cast(wanted, DType::f32)).item() == 0) continue;

    Sampling counted = sampling;
    if (sampling.on_progress)
      counted.on_progress = [&](int64_t done) {
        sampling.on_progress((index * *sampling.steps + done) / windows);
      };
    const Tensor filled = fill_around(wanted, target.model, window.cut_from(images), window.cut_from(missing),
                                      [&](const Tensor& part, const Tensor& mask) {
                                        return fill_whole(target, part, mask, key.fold(index), counted);
                                      });
    const Tensor done = window.padded_to(images.shape(), wanted);
    images = where(done, window.padded_to(images.shape(), filled), images);
    missing = missing & !done;
  }
  return images;
}

}  // namespace

Sampling inpainting_sampler(Target target, std::optional<int64_t> steps) {
  target.is_altered = true;
  return resolved(target, {.steps = steps});
}

Tensor inpaint(const Target& target, const Tensor& examples, const Tensor& hidden, const Key& key,
               std::optional<int64_t> steps, const OnProgress& on_progress) {
  const Model& model = target.model;
  const Tensor mask = broadcast_to(cast(hidden, DType::boolean), examples.shape());
  Sampling sampling = inpainting_sampler(target, steps);
  sampling.on_progress = on_progress;
  if (examples.rank() != 4 || examples.shape().without(0) == model.architecture.example)
    return fill_whole(target, examples, mask, key, sampling);
  return fill_around(mask, model, examples, mask, [&](const Tensor& images, const Tensor& missing) {
    return fill_by_windows(target, images, missing, key, sampling);
  });
}

}  // namespace lehr
