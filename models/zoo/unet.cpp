// A U-Net (Ronneberger et al.) as an energy. Level l of `depth` has l·width channels, and a residual block on
// the way down and another on the way up.

#include <lehr/models/layers/attention.h>
#include <lehr/models/layers/conditioning.h>
#include <lehr/models/layers/conv.h>
#include <lehr/models/zoo/zoo.h>

namespace lehr {
namespace {

constexpr int64_t kMostLevels = 8;

const Option kGroups{"groups", 0, "Normalise a unet's channels in this many groups; 0 for none"};
const Option kAttention{"attention", false, "Add self-attention to a unet's lowest level"};

struct Block {
  Block(const Parameters& parameters, const Architecture& architecture, int64_t channels)
      : groups(architecture.get<int64_t>(kGroups)),
        conv1(parameters / "conv1", channels, channels, 3,
              has_condition(architecture) ? Bias::no : Bias::yes),
        modulate(parameters, architecture, channels),
        conv2(parameters / "conv2", channels, channels) {}

  // Group normalisation (Wu and He).
  Tensor normalised(const Tensor& h) const {
    if (groups == 0) return h;
    return reshape(normalize(reshape(h, {h.size(0), -1, groups, h.size(3) / groups}), {1, 3}), h.shape());
  }

  Tensor operator()(const Tensor& h, const Tensor& embedding) const {
    return h + conv2(silu(modulate(normalised(conv1(silu(normalised(h)))), embedding)));
  }

  int64_t groups;
  Conv2d conv1;
  Modulation modulate;
  Conv2d conv2;
};

struct UNet {
  UNet(const Parameters& parameters, const Architecture& architecture)
      : embed(parameters / "embedding", architecture),
        stem(parameters / "stem", architecture.example[2], architecture.width),
        out(parameters / "out", architecture.width, architecture.example[2]) {
    for (int64_t level = 0; level < architecture.depth; ++level) {
      const int64_t channels = (level + 1) * architecture.width;
      down.emplace_back(parameters / "down" / level, architecture, channels);
      up.emplace_back(parameters / "up" / level, architecture, channels);
      if (level + 1 == architecture.depth) break;
      widen.emplace_back(parameters / "widen" / level, channels, channels + architecture.width, 1);
      narrow.emplace_back(parameters / "narrow" / level, channels + architecture.width, channels, 1,
                          Bias::no);
    }
    if (architecture.get<bool>(kAttention))
      attend.emplace(parameters / "attention", architecture.depth * architecture.width);
  }

  Tensor descend(size_t level, Tensor h, const Tensor& embedding) const {
    h = down[level](h, embedding);
    if (level < widen.size()) {
      h = h + upsample2d(narrow[level](descend(level + 1, widen[level].pooled(h), embedding)), 2);
    } else if (attend) {
      h = (*attend)(h);
    }
    return up[level](h, embedding);
  }

  Tensor operator()(const Tensor& u, const Condition& condition) const {
    const Tensor padded = pad_to_multiple(u, int64_t{1} << widen.size());
    return crop_to(out(silu(descend(0, stem(padded), embed(condition)))), u.shape());
  }

  Embedding embed;
  Conv2d stem;
  ToImage out;
  std::vector<Block> down;
  std::vector<Block> up;
  std::vector<Conv2d> widen;
  std::vector<Conv2d> narrow;
  std::optional<Attention> attend;
};

Energy build_unet(const Parameters& parameters, const Architecture& architecture) {
  image_shape(architecture);
  require(architecture.depth <= kMostLevels, "a unet's depth must be at most {}, not {}", kMostLevels,
          architecture.depth);
  const auto groups = architecture.get<int64_t>(kGroups);
  require(groups == 0 || (groups > 0 && architecture.width % groups == 0),
          "the width {} cannot be divided into {} groups", architecture.width, groups);
  return preconditioned(UNet(parameters, architecture), architecture);
}

std::optional<Locality> locality_of(const Architecture& architecture) {
  if (architecture.get<int64_t>(kGroups) > 0 || architecture.get<bool>(kAttention)) return std::nullopt;
  // The network's radius: each level has four convolutions, the stem and the output are two more, and pooling
  // shifts by up to a cell.
  const int64_t grid = int64_t{1} << (architecture.depth - 1);
  return Locality{4 * (2 * grid - 1) + 2 + (grid - 1), grid};
}

}  // namespace

EnergyKind unet() {
  return {"unet",
          "a U-Net for images, which can be told the noise level and the class",
          build_unet,
          {"noise input", "classes", kGroups, kAttention},
          locality_of};
}

}  // namespace lehr
