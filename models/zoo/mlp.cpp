#include <lehr/autodiff/functions.h>
#include <lehr/models/layers/head.h>
#include <lehr/models/zoo/zoo.h>

namespace lehr {
namespace {

Energy build_mlp(const Parameters& parameters, const Architecture& architecture) {
  std::vector<Linear> layers;
  for (int64_t layer = 0; layer < architecture.depth; ++layer) {
    const int64_t inputs = layer == 0 ? architecture.example.product() : architecture.width;
    layers.emplace_back(parameters / "layers" / layer, inputs, architecture.width);
  }
  const EnergyHead head(parameters / "head", architecture.width, architecture.head);

  return [layers, head](const Tensor& x) {
    Tensor h = flatten(x);
    for (const Linear& layer : layers) h = silu(layer(h));
    return head(h);
  };
}

}  // namespace

EnergyKind mlp() { return {"mlp", "dense SiLU layers, for points and tables", build_mlp}; }

}  // namespace lehr
