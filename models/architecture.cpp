#include <lehr/models/architecture.h>

#include <fmt/ranges.h>
#include <lehr/ops/error.h>

namespace lehr {

std::vector<std::string> Architecture::options() const {
  std::vector<std::string> names;
  if (head != "quadratic") names.emplace_back("head");
  if (noise_input) names.emplace_back("noise input");
  if (!classes.empty()) names.emplace_back("classes");
  if (groups != 0) names.emplace_back("groups");
  if (attention) names.emplace_back("attention");
  if (bias_free) names.emplace_back("bias-free");
  return names;
}

const Shape& image_shape(const Architecture& architecture) {
  require(architecture.example.rank() == 3,
          "{} needs images, but the examples have shape {}: use the model mlp for tables", architecture.name,
          architecture.example);
  return architecture.example;
}

std::string format_as(const Architecture& architecture) {
  std::vector<std::string> options = architecture.options();
  std::ranges::replace(options, "head", fmt::format("a {} head", architecture.head));
  std::ranges::replace(options, "groups", fmt::format("{} groups", architecture.groups));
  std::ranges::replace(options, "classes", fmt::format("the classes {}", architecture.classes));
  return fmt::format("{} of width {} and depth {}{}{}, on {}", architecture.name, architecture.width,
                     architecture.depth, options.empty() ? "" : " with ", fmt::join(options, " and "),
                     architecture.example);
}

}  // namespace lehr
