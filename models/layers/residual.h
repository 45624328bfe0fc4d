#pragma once

#include <lehr/autodiff/elementwise.h>
#include <lehr/models/layers/conv.h>

namespace lehr {

enum class Resample : bool { none, down };

// Two 3×3 convolutions, each after an ELU, beside a 1×1 shortcut. Going down halves the sides and doubles the
// channels.
class ResidualBlock {
 public:
  ResidualBlock(const Parameters& parameters, int64_t channels, Resample resample)
      : down_(resample == Resample::down),
        outputs_(down_ ? 2 * channels : channels),
        conv1_(parameters / "conv1", channels, channels, 3, Bias::no),
        conv2_(parameters / "conv2", channels, outputs_),
        shortcut_(parameters / "shortcut", channels, outputs_, 1) {}

  int64_t outputs() const { return outputs_; }

  Tensor operator()(const Tensor& x) const {
    const Tensor inner = elu(conv1_(elu(x)));
    const Tensor residual = down_ ? conv2_.pooled(inner) : conv2_(inner);
    return residual + (down_ ? shortcut_.pooled(x) : shortcut_(x));
  }

 private:
  bool down_;
  int64_t outputs_;
  Conv2d conv1_;
  Conv2d conv2_;
  Conv2d shortcut_;
};

}  // namespace lehr
