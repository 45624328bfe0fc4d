#include <lehr/autodiff/functions.h>
#include <lehr/models/layers/conditioning.h>
#include <lehr/models/layers/head.h>
#include <lehr/models/zoo/zoo.h>

namespace lehr {
namespace {

const Option kComponents{"components", 0,
                         "The most Gaussians in a mixture that an mlp of a table starts from"};

// The mixture may cost about as much as the network does.
NamedTensors fit_base(Architecture& architecture, const ExamplesToFit& examples) {
  constexpr int64_t kMostValues = 1 << 16;
  const auto asked = architecture.get<int64_t>(kComponents);
  require(asked >= 0, "`components` must not be negative, but is {}", asked);
  if (asked == 0) return {};
  require(architecture.example.rank() == 1 && architecture.noise_input && architecture.classes.empty(),
          "`components` is for tables, with a noise input and without classes");
  const int64_t continuous =
      examples.slots.any() ? examples.slots.continuous.size() : architecture.example[0];
  const int64_t most = std::min(asked, kMostValues / std::max<int64_t>(1, continuous * continuous));
  if (most == 0) return {};
  // A model that is being fine-tuned keeps what it knew.
  const BaseDensity fitted = fit_base_density(examples.read(), most, examples.slots);
  architecture.base = architecture.base.defined() ? average_of(architecture.base, fitted) : fitted;
  return {};
}

Energy build_mlp(const Parameters& parameters, const Architecture& architecture) {
  const int64_t columns = architecture.example.product();
  const Embedding embed(parameters / "embedding", architecture);
  std::vector<std::pair<Linear, Modulation>> layers;
  for (int64_t layer = 0; layer < architecture.depth; ++layer) {
    const Parameters own = parameters / "layers" / layer;
    layers.push_back({Linear(own, layer == 0 ? columns : architecture.width, architecture.width),
                      Modulation(own, architecture, architecture.width)});
  }
  const auto features = [embed, layers](const Tensor& x, const Condition& condition) {
    const Tensor embedding = embed(condition);
    Tensor h = flatten(x);
    for (const auto& [layer, modulate] : layers) h = silu(modulate(layer(h), embedding));
    return h;
  };

  const auto head_kind = architecture.get<std::string>(head_option());
  if (!architecture.noise_input) {
    const EnergyHead head(parameters / "head", architecture.width, head_kind);
    return [=](const Tensor& x, const Condition& condition) { return head(features(x, condition)); };
  }
  require(head_kind == "quadratic", "an mlp with a noise input has no choice of `head`");
  const Linear out(parameters / "out", architecture.width, columns);
  return preconditioned(
      [=](const Tensor& u, const Condition& condition) {
        return reshape(out(features(u, condition)), u.shape());
      },
      architecture);
}

}  // namespace

EnergyKind mlp() {
  EnergyKind kind{"mlp",
                  "dense SiLU layers, for points and tables",
                  build_mlp,
                  {head_option(), kComponents, "noise input", "classes"}};
  kind.traits = [](const Architecture& architecture) {
    return Traits{.confined = architecture.base.defined()};
  };
  kind.fit = fit_base;
  return kind;
}

}  // namespace lehr
