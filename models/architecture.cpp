#include <lehr/models/architecture.h>

#include <fmt/ranges.h>
#include <lehr/models/registry.h>

namespace lehr {

const Shape& image_shape(const Architecture& architecture) {
  require(architecture.example.rank() == 3,
          "{} needs images, but the examples have shape {}: use the model mlp for tables", architecture.name,
          architecture.example);
  return architecture.example;
}

std::string format_as(const Architecture& architecture) {
  const EnergyKind& kind = find_energy(architecture.name);
  std::vector<std::string> parts;
  if (architecture.noise_input) parts.emplace_back("noise input");
  if (!architecture.classes.empty()) parts.push_back(fmt::format("{} classes", architecture.classes.size()));
  for (const Option& option : kind.options) {
    const Value value = option.value_in(architecture.options);
    if (value == option.initial) continue;
    parts.push_back(value == Value(true) ? option.name : fmt::format("{} = {}", option.name, text_of(value)));
  }
  return fmt::format("{} of width {}{}{}{}, on {}", architecture.name, architecture.width,
                     kind.has_depth ? fmt::format(" and depth {}", architecture.depth) : "",
                     parts.empty() ? "" : " with ", fmt::join(parts, " and "), architecture.example);
}

}  // namespace lehr
