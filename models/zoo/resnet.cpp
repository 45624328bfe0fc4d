// The residual energy of Li, Chen and Sommer (2023): ELU, mean pooling, and no normalisation.

#include <lehr/autodiff/functions.h>
#include <lehr/models/layers/head.h>
#include <lehr/models/layers/residual.h>
#include <lehr/models/zoo/zoo.h>

#include <numeric>

namespace lehr {
namespace {

constexpr int64_t kShrinkage = 8;

Energy build_resnet(const Parameters& parameters, const Architecture& architecture,
                    const std::array<int, 4>& stages) {
  const Shape& image = image_shape(architecture);
  int64_t channels = architecture.width;
  const Conv2d stem(parameters / "stem", image[2], channels);
  std::vector<ResidualBlock> blocks;
  for (size_t stage = 0; stage < stages.size(); ++stage) {
    for (int block = 0; block < stages[stage]; ++block) {
      const Resample resample = stage > 0 && block == 0 ? Resample::down : Resample::none;
      channels =
          blocks.emplace_back(parameters / "blocks" / std::ssize(blocks), channels, resample).outputs();
    }
  }
  const int64_t features = ceil_div(image[0], kShrinkage) * ceil_div(image[1], kShrinkage) * channels;
  const EnergyHead head(parameters / "head", features, architecture.get<std::string>(head_option()));

  return [stem, blocks, head](const Tensor& x) {
    Tensor h = stem(pad_to_multiple(x, kShrinkage));
    for (const ResidualBlock& block : blocks) h = block(h);
    return head(h);
  };
}

}  // namespace

EnergyKind resnet(const std::string& name, const std::array<int, 4>& blocks) {
  return {.name = name,
          .summary = fmt::format("{} residual blocks, for images", std::reduce(blocks.begin(), blocks.end())),
          .build =
              [blocks](const Parameters& parameters, const Architecture& architecture) {
                return build_resnet(parameters, architecture, blocks);
              },
          .options = {head_option()},
          .has_depth = false};
}

}  // namespace lehr
