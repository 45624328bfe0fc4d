#include <lehr/ops/primitives.h>

#include <fmt/format.h>
#include <lehr/ops/compile/custom_op.h>

#include <bit>

namespace lehr {

const char* name_of(Op op) {
#define LEHR_NAME(name, ...) #name,
  static constexpr std::array kNames = {LEHR_FORMULA_OPS(LEHR_NAME) LEHR_STRUCTURED_OPS(LEHR_NAME) "input",
                                        "custom"};
#undef LEHR_NAME
  return kNames[static_cast<int>(op)];
}

std::string format_as(const Extent& extent) { return fmt::format("{}x{}", extent.height, extent.width); }

bool Number::operator==(const Number& other) const {
  return std::bit_cast<int64_t>(value) == std::bit_cast<int64_t>(other.value);
}

bool Custom::operator==(const Custom& other) const { return op->equals(*other.op); }

}  // namespace lehr
