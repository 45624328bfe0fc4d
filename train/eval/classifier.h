#pragma once

#include <lehr/train/data/dataset.h>

namespace lehr {

// A small convolutional classifier, in whose features sets of images are compared.
class Classifier {
 public:
  // Learns from the data's labels, in some seconds. Without labels it keeps its random weights. Given the
  // same data, it is the same.
  explicit Classifier(const Dataset& images);

  struct Verdict {
    Tensor features;              // [N, 64]
    std::vector<int64_t> labels;  // places in the data's classes
  };
  Verdict operator()(const Tensor& images) const;

 private:
  std::function<Tensors(const Tensor&)> features_and_logits_;
};

}  // namespace lehr
