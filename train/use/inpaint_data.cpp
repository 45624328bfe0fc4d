#include <lehr/train/use/inpaint_data.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/inpaint.h>
#include <lehr/train/run/progress.h>
#include <lehr/train/use/pieces.h>

namespace lehr {
namespace {

constexpr int64_t kValuesInABatch = 1 << 18;

Example values_of(const Dataset& data, int64_t index) {
  if (data.is_images()) return read_pixels(data.collection()[index]);
  Example row{data.example()};
  data.read(index, row.values);
  return row;
}

// The examples as the model takes them, with a first axis for those colours that it takes one by one.
Tensor for_model(Example example, const Dataset& data) {
  const Shape& wanted = data.example();
  if (!data.is_images()) return Tensor::from(example.values, wanted.inserted(0, 1));
  const int64_t channels = working_channels(example.shape, wanted);
  example = with_channels(std::move(example), channels);
  if (data.fit() == Fit::resize) example = resized(std::move(example), wanted[0], wanted[1]);
  const Tensor image = Tensor::from(example.values, example.shape.inserted(0, 1));
  return channels == wanted[2] ? image : transpose(image, {3, 1, 2, 0});
}

// Puts what the model filled in into the original, whose other values stay as they were.
Example completed(const Tensor& filled, const Dataset& data, int64_t index, const Example& mask) {
  const Tensor joined = filled.size(0) == 1 ? filled : transpose(filled, {3, 1, 2, 0});
  Example result = shaped_like(data.collection()[index], {joined.shape().without(0), joined.values<float>()});
  const Example original = values_of(data, index);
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
  Progress progress("inpainting", jobs * steps);

  for (int64_t first = 0, end = 0; first < jobs; first = end) {
    Tensors examples;
    Tensors hidden;
    do {
      const int64_t index = end++ / options.completions;
      examples.push_back(for_model(values_of(data, index), data));
      hidden.push_back(broadcast_to(for_model(masks[index], data) > 0, examples.back().shape()));
    } while (end < jobs && shape_of(end) == shape_of(first) &&
             (end - first) * examples[0].size() < kValuesInABatch);

    const Tensor filled =
        inpaint(target, concat(examples, 0), concat(hidden, 0), key.fold(first), steps,
                [&](int64_t done) { progress.update(first * steps + (end - first) * done); });
    const int64_t planes = examples[0].size(0);
    for (int64_t job = first; job < end; ++job) {
      const int64_t index = job / options.completions;
      const int64_t row = (job - first) * planes;
      receive(completed(slice(filled, 0, row, row + planes), data, index, masks[index]));
    }
  }
}

}  // namespace lehr
