#include <lehr/train/apply/inpaint_data.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/inpaint.h>
#include <lehr/models/layers/conv.h>
#include <lehr/train/apply/piecewise.h>
#include <lehr/train/progress.h>

#include <cmath>

namespace lehr {
namespace {

Example values_of(const Dataset& data, int64_t index) {
  if (data.is_images()) return read_pixels(data.collection()[index]);
  Example row{data.example()};
  data.read(index, row.values);
  return row;
}

Tensor batch_of(const Example& example) { return Tensor::from(example.values, example.shape.inserted(0, 1)); }

Tensor for_model(Example example, const Dataset& data) {
  const Shape& wanted = data.example();
  if (data.is_images()) example = with_channels(std::move(example), wanted[2]);
  if (data.fit() == Fit::resize) example = resized(std::move(example), wanted[0], wanted[1]);
  return batch_of(example);
}

void check_hidden_where_missing(const Dataset& data, int64_t index, const Example& mask) {
  const std::vector<float> values = values_of(data, index).values;
  const size_t channels = values.size() / mask.values.size();
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i]) && mask.values[i / channels] == 0)
      fail("{} has a missing value that the mask does not hide", data.collection().name_of(index));
  }
}

// Where the weight is 0, values come smoothly from coarser and coarser averages of the rest.
Tensor interpolated(const Tensor& weighted, const Tensor& weight) {
  Tensor own = weighted / maximum(weight, 1e-20);
  if (weight.size() == 1) return own;
  const auto halve = [](const Tensor& x) {
    return mean_pool2d(pad(x, {0, 0, 0, 0}, {0, x.size(1) % 2, x.size(2) % 2, 0}), 2);
  };
  const auto blur = [](const Tensor& x) { return mean_pool2d(x, 3, {.stride = 1, .padding = 1}); };
  const Tensor coarse = crop_to(upsample2d(interpolated(halve(weighted), halve(weight)), 2), own.shape());
  const Tensor trust = minimum(4 * weight, 1);
  return trust * own + (1 - trust) * blur(coarse) / blur(ones_like(weight));
}

// Sampled one by one, the three colours would each invent something else.
Example with_hues_of(const Example& original, const Example& mask, Example grey) {
  const Example colour = with_channels(original, 3);
  const Tensor known = 1 - batch_of(mask);
  const Tensor hues = where(known > 0, batch_of(colour) - batch_of(with_channels(colour, 1)), 0);
  grey = resized(std::move(grey), colour.shape[0], colour.shape[1]);
  return {colour.shape, (batch_of(grey) + interpolated(hues, known)).values<float>()};
}

// Puts what the model filled in into the original, whose other values stay as they were.
Example completed(const Tensor& filled, const Dataset& data, int64_t index, const Example& mask) {
  const Example original = values_of(data, index);
  Example result{filled.shape().without(0), filled.values<float>()};
  if (data.is_images() && result.shape[2] == 1 && original.shape[2] >= 3)
    result = with_hues_of(original, mask, std::move(result));
  result = shaped_like(data.collection()[index], std::move(result));
  const size_t channels = result.values.size() / mask.values.size();
  for (size_t i = 0; i < result.values.size(); ++i) {
    if (mask.values[i / channels] == 0) result.values[i] = original.values[i];
  }
  return result;
}

}  // namespace

void inpaint_data(const Target& target, const Dataset& data, const Masks& masks, const Inpainting& options,
                  const Key& key, const std::function<void(const Example&)>& receive) {
  const int64_t jobs = data.size() * options.completions;
  const int64_t steps = *inpainting_sampler(target, options.steps).steps;
  const auto shape_of = [&](int64_t job) { return data.collection()[job / options.completions].shape(); };
  for (int64_t index = 0; index < data.size(); ++index) check_hidden_where_missing(data, index, masks[index]);
  Progress progress("inpainting", jobs * steps);

  for (int64_t first = 0, end = 0; first < jobs; first = end) {
    Tensors examples;
    Tensors hidden;
    do {
      const int64_t index = end++ / options.completions;
      examples.push_back(for_model(values_of(data, index), data));
      hidden.push_back(for_model(masks[index], data) > 0);
    } while (end < jobs && shape_of(end) == shape_of(first) &&
             (end - first) * examples[0].size() < kValuesInABatch);

    const Tensor filled =
        inpaint(target, concat(examples, 0), concat(hidden, 0), key.fold(first), steps,
                [&](int64_t done) { progress.update(first * steps + (end - first) * done); });
    for (int64_t job = first; job < end; ++job) {
      const int64_t index = job / options.completions;
      receive(completed(slice(filled, 0, job - first, job - first + 1), data, index, masks[index]));
    }
  }
}

}  // namespace lehr
