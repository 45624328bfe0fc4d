#pragma once

#include <lehr/models/parameters.h>

namespace lehr {

enum class Bias : bool { no, yes };

// A weight of the given shape and perhaps a bias for its first axis, uniform within ±1/√(inputs per output).
struct Affine {
  Affine(const Parameters& parameters, const Shape& shape, Bias with_bias);
  Tensor add_bias(const Tensor& y) const;

  Variable weight;
  std::optional<Variable> bias;
};

// Acts on the last axis.
class Linear {
 public:
  Linear(const Parameters& parameters, int64_t inputs, int64_t outputs, Bias bias = Bias::yes)
      : affine_(parameters, {outputs, inputs}, bias) {}

  Tensor operator()(const Tensor& x) const;

 private:
  Affine affine_;
};

}  // namespace lehr
