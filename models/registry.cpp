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
      kde(),
  };
  return kAll;
}

std::vector<EnergyKind>& kinds() {
  static std::vector<EnergyKind> all = zoo();
  return all;
}

}  // namespace

void register_energy(EnergyKind kind) {
  for (const Option& option : kind.options) {
    require(option.is_setting() || option.name == "noise input" || option.name == "classes",
            "the option '{}' of {} needs a default and a line of help", option.name, kind.name);
  }
  add_named(kinds(), "energy", std::move(kind));
}

const std::vector<EnergyKind>& registered_energies() { return kinds(); }

const EnergyKind& find_energy(const std::string& name) {
  return find_named(kinds(), "model", name, ", or run the program that registers it");
}

bool is_in_zoo(const std::string& name) { return std::ranges::count(zoo(), name, &EnergyKind::name) > 0; }

Energy build_energy(const Parameters& parameters, const Architecture& architecture) {
  constexpr int64_t kMostWidth = 65536;
  constexpr int64_t kMostDepth = 1000;
  const EnergyKind& kind = find_energy(architecture.name);
  const auto check_offered = [&](const std::string& option, const std::string& called) {
    if (!kind.offers(option)) fail("{} does not apply: {}", called, whose_option(kinds(), option, kind.name));
  };
  for (const auto& [name, value] : architecture.options) check_offered(name, quoted_setting(name));
  if (architecture.noise_input) check_offered("noise input", "a noise input");
  if (!architecture.classes.empty()) check_offered("classes", "`conditional`");
  require(
      std::isfinite(architecture.mean) && std::isfinite(architecture.deviation) && architecture.deviation > 0,
      "the data's mean {} and standard deviation {} make no sense", architecture.mean,
      architecture.deviation);
  require(architecture.width >= 1 && architecture.width <= kMostWidth, "`width` must be from 1 to {}, not {}",
          kMostWidth, architecture.width);
  require(architecture.depth >= 1 && architecture.depth <= kMostDepth, "`depth` must be from 1 to {}, not {}",
          kMostDepth, architecture.depth);
  check_shape("an example", architecture.example);
  require(architecture.example.product() > 0, "examples of shape {} are empty", architecture.example);
  return kind.build(parameters, architecture);
}

}  // namespace lehr
