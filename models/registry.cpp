#include <lehr/models/registry.h>

#include <fmt/ranges.h>
#include <lehr/models/named.h>
#include <lehr/models/zoo/zoo.h>

#include <cmath>
#include <ranges>

namespace lehr {
namespace {

const std::vector<EnergyKind>& zoo() {
  static const std::vector<EnergyKind> kAll = {
      mlp(),
      resnet("resnet6", {0, 1, 1, 1}),
      resnet("resnet12", {0, 2, 2, 2}),
      resnet("resnet18", {0, 3, 3, 3}),
      resnet("resnet34", {3, 4, 6, 3}),
      unet(),
      convnet(),
      gaussian(),
      mixture(),
      rbm(),
  };
  return kAll;
}

std::vector<EnergyKind>& kinds() {
  static std::vector<EnergyKind> all = zoo();
  return all;
}

}  // namespace

void register_energy(EnergyKind kind) { add_named(kinds(), "energy", std::move(kind)); }

const std::vector<EnergyKind>& registered_energies() { return kinds(); }

const EnergyKind& find_energy(const std::string& name) {
  return find_named(kinds(), "model", name, ", or run the program that registers it");
}

bool is_in_zoo(const std::string& name) { return std::ranges::count(zoo(), name, &EnergyKind::name) > 0; }

Energy build_energy(const Parameters& parameters, const Architecture& architecture) {
  constexpr int64_t kMostWidth = 65536;
  constexpr int64_t kMostDepth = 1000;
  const EnergyKind& kind = find_energy(architecture.name);
  for (const std::string& option : architecture.options()) {
    const auto offers = [&](const EnergyKind& other) { return other.offers(option); };
    if (offers(kind)) continue;
    auto others = kinds() | std::views::filter(offers) | std::views::transform(&EnergyKind::name);
    fail("the model {} has no option for {}; these do: {}", kind.name, option,
         fmt::join(std::vector(others.begin(), others.end()), ", "));
  }
  require(
      std::isfinite(architecture.mean) && std::isfinite(architecture.deviation) && architecture.deviation > 0,
      "the data's mean {} and deviation {} make no sense", architecture.mean, architecture.deviation);
  require(architecture.width >= 1 && architecture.width <= kMostWidth,
          "the width must be from 1 to {}, not {}", kMostWidth, architecture.width);
  require(architecture.depth >= 1 && architecture.depth <= kMostDepth,
          "the depth must be from 1 to {}, not {}", kMostDepth, architecture.depth);
  check_shape("an example", architecture.example);
  require(architecture.example.product() > 0, "examples of shape {} are empty", architecture.example);
  return kind.build(parameters, architecture);
}

}  // namespace lehr
