#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

// Up to `most` examples, and no more than some megabytes of them.
Tensor first_examples(const Dataset& data, int64_t most);

// Up to `most` examples in a random order that is always the same, since data is often sorted.
Dataset shuffled_part(const Dataset& data, int64_t most);

// As training sees them. They are spread evenly through the data, and repeated if it is small.
Tensor encoded_examples(const Model& model, const Dataset& data, int64_t count);

// A grid of images, or a table's first two columns plotted over the data's. With just two columns, the
// model's energy is drawn under them.
Tensor samples_picture(const Model& model, const Tensor& samples, const Dataset& data);

}  // namespace lehr
