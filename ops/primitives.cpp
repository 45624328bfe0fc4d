#include <lehr/ops/primitives.h>

#include <fmt/format.h>

#include <bit>

namespace lehr {

const char* name_of(Op op) {
#define LEHR_NAME(name, ...) #name,
  static constexpr std::array kNames = {LEHR_FORMULA_OPS(LEHR_NAME) LEHR_STRUCTURED_OPS(LEHR_NAME) "input",
                                        "pack_weights", "unfold", "fold"};
#undef LEHR_NAME
  return kNames[static_cast<int>(op)];
}

std::string format_as(const Extent& extent) { return fmt::format("{}x{}", extent.height, extent.width); }

bool Number::operator==(const Number& other) const {
  return std::bit_cast<int64_t>(value) == std::bit_cast<int64_t>(other.value);
}

}  // namespace lehr
