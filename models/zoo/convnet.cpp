// A fully convolutional energy for photographs: E(y) = ‖y − net(y)‖² / (2σ₀²), where y − net(y) is what a
// stack of `depth` residual convolutions takes for the noise.
//
// Bias-free, it has ReLUs and no additive constant (Mohan et al.). Then E(a·y) = a²·E(y), so denoising
// commutes with scaling, and carries over to noise levels that training never showed.

#include <lehr/autodiff/functions.h>
#include <lehr/models/layers/conv.h>
#include <lehr/models/zoo/zoo.h>

namespace lehr {
namespace {

const Option kBiasFree{"bias-free", false, "Make a convnet's denoising commute with scaling"};

Energy build_convnet(const Parameters& parameters, const Architecture& architecture) {
  const int64_t channels = image_shape(architecture)[2];
  const bool bias_free = architecture.get<bool>(kBiasFree);
  const Bias bias = bias_free ? Bias::no : Bias::yes;
  const auto activate = bias_free ? relu : silu;
  const double middle = bias_free ? 0 : architecture.mean;
  const Conv2d stem(parameters / "stem", channels, architecture.width, 3, bias);
  std::vector<Conv2d> layers;
  for (int64_t layer = 0; layer < architecture.depth; ++layer)
    layers.emplace_back(parameters / "layers" / layer, architecture.width, architecture.width, 3, bias);
  const ToImage out(parameters / "out", architecture.width, channels);

  return [=](const Tensor& y) {
    Tensor h = stem((y - middle) / kSigma0);
    for (const Conv2d& layer : layers) h = h + layer(activate(h));
    return squared_norm(out(h), feature_axes(y)) / 2;
  };
}

}  // namespace

EnergyKind convnet() {
  EnergyKind kind{"convnet", "convolutions only, for photographs of any size", build_convnet, {kBiasFree}};
  kind.locality = [](const Architecture& architecture) { return Locality{2 * (architecture.depth + 2)}; };
  kind.traits = [](const Architecture& architecture) {
    const bool bias_free = architecture.get<bool>(kBiasFree);
    return Traits{.smooth = !bias_free, .confined = bias_free};
  };
  return kind;
}

}  // namespace lehr
