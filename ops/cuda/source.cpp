#include <lehr/ops/cuda/source.h>

#include <fmt/ranges.h>
#include <lehr/ops/cuda/runtime.h>
#include <lehr/ops/scalar/convert.h>

#include <cstring>

namespace lehr::cuda {
namespace {

// Well below 2³², to leave room for padding and for the idle threads of the last block.
constexpr int64_t kMostNarrowElements = int64_t{1} << 30;

}  // namespace

std::string_view stored_type(DType dtype) {
  switch (dtype) {
    case DType::f32: return "float";
    case DType::f64: return "double";
    case DType::i64: return "i64";
    case DType::boolean: return "bool";
  }
  __builtin_unreachable();
}

std::string_view arithmetic_type(DType dtype) {
  return dtype == DType::i64 ? "i128" : dtype == DType::f64 ? "double" : "float";
}

Source::Source(std::string_view title, int64_t most_elements)
    : title_(title), index_type_(most_elements <= kMostNarrowElements ? "unsigned" : "unsigned long long") {
  type("Index", index_type_).constant("kBlock", kBlock);
  declarations_ += "  const Index thread = Index(blockIdx.x) * kBlock + threadIdx.x;\n";
}

Source& Source::argument(std::string_view name, std::string_view type, std::uint64_t word) {
  fields_ += fmt::format("  alignas(8) {} {};\n", type, name);
  declarations_ += fmt::format("  const auto {0} = arguments.{0};\n", name);
  words_.push_back(word);
  return *this;
}

Source& Source::pointer(std::string_view name, std::string_view element, Address address) {
  addresses_.emplace_back(words_.size(), address);
  return pointer(name, element, nullptr);
}

Source& Source::pointer(std::string_view name, std::string_view element, const void* fixed) {
  return argument(name, fmt::format("{}*", element), reinterpret_cast<std::uintptr_t>(fixed));
}

Source& Source::size(std::string_view name, int64_t value) { return argument(name, index_type_, value); }

Source& Source::number(std::string_view name, DType dtype, double value) {
  std::uint64_t word = 0;
  visit_dtype(dtype, [&]<class T>(T) {
    const T stored = convert<T>(value);
    std::memcpy(&word, &stored, sizeof(stored));
  });
  return argument(name, stored_type(dtype), word);
}

Source& Source::constant(std::string_view name, int64_t value) {
  declarations_ += fmt::format("  constexpr Index {} = {};\n", name, value);
  return *this;
}

Source& Source::type(std::string_view name, std::string_view meaning) {
  declarations_ += fmt::format("  using {} = {};\n", name, meaning);
  return *this;
}

Source& Source::code(std::string_view text) {
  code_ += fmt::format("  {}\n", text);
  return *this;
}

std::string Source::unnamed_size(int64_t value) {
  std::string name = fmt::format("n{}", words_.size());
  size(name, value);
  return name;
}

std::vector<std::string> Source::offsets(const std::string& index, const Layout& layout) {
  std::vector<std::string> coordinates(layout.shape.rank(), index);
  for (int axis = layout.shape.rank() - 1; axis > 0; --axis) {
    const std::string extent = unnamed_size(layout.shape[axis]);
    line("const Index in_{0} = {1} % {0}, above_{0} = {1} / {0};", extent, coordinates[0]);
    coordinates[axis] = "in_" + extent;
    coordinates[0] = "above_" + extent;
  }
  const auto offset_under = [&](const Strides& strides) {
    if (strides == row_major_strides(layout.shape)) return index;
    std::vector<std::string> terms;
    for (int axis = 0; axis < strides.rank(); ++axis) {
      if (strides[axis] == 0) continue;
      terms.push_back(coordinates[axis] + (strides[axis] == 1 ? "" : " * " + unnamed_size(strides[axis])));
    }
    return terms.empty() ? "0" : fmt::format("({})", fmt::join(terms, " + "));
  };
  std::vector<std::string> result;
  std::ranges::transform(layout.strides, std::back_inserter(result), offset_under);
  return result;
}

std::string Source::name() const {
  return fmt::format("lehr_{}_{:016x}", title_, std::hash<std::string>()(fields_ + declarations_ + code_));
}

std::string Source::definition() const {
  return fmt::format(R"(
namespace lehr {{
struct {0}_arguments {{
{1}}};
static_assert(sizeof({0}_arguments) == {2});
extern "C" __global__ void __launch_bounds__({3}) {0}({0}_arguments arguments) {{
{4}{5}}}
}}
)",
                     name(), fields_, sizeof(std::uint64_t) * words_.size(), kBlock, declarations_, code_);
}

}  // namespace lehr::cuda
