#include <lehr/ops/dtype.h>

#include <algorithm>
#include <array>

namespace lehr {
namespace {

using enum DType;

constexpr std::array kHeadings = {boolean, i64, f32, f64};
constexpr std::optional<DType> kNone;

// clang-format off
constexpr std::optional<DType> kPromotions[kHeadings.size()][kHeadings.size()] = {
    // boolean  i64  f32    f64
    {  boolean, i64, f32,   f64  },  // boolean
    {  i64,     i64, f32,   f64  },  // i64
    {  f32,     f32, f32,   kNone},  // f32
    {  f64,     f64, kNone, f64  },  // f64
};
// clang-format on

size_t heading_of(DType dtype) { return std::ranges::find(kHeadings, dtype) - kHeadings.begin(); }

}  // namespace

std::optional<DType> promote_types(DType a, DType b) { return kPromotions[heading_of(a)][heading_of(b)]; }

}  // namespace lehr
