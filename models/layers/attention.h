#pragma once

#include <lehr/autodiff/functions.h>
#include <lehr/models/layers/linear.h>

#include <cmath>

namespace lehr {

// Adds one head of self-attention between the pixels of each image.
class Attention {
 public:
  Attention(const Parameters& parameters, int64_t channels)
      : query_(parameters / "query", channels, channels),
        key_(parameters / "key", channels, channels, Bias::no),
        value_(parameters / "value", channels, channels) {}

  Tensor operator()(const Tensor& images) const {
    const int64_t channels = images.size(-1);
    const Tensor tokens = normalize(reshape(images, {images.size(0), -1, channels}));
    const Tensor weights = softmax(matmul(query_(tokens), transpose(key_(tokens))) / std::sqrt(channels));
    return images + reshape(matmul(weights, value_(tokens)), images.shape());
  }

 private:
  Linear query_;
  Linear key_;
  Linear value_;
};

}  // namespace lehr
