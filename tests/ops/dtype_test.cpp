#include <support/testing.h>

namespace lehr::testing {
namespace {

constexpr std::array kDTypes = {DType::boolean, DType::i64, DType::f32, DType::f64};

TEST_CASE("the table of dtypes agrees with the types that store them") {
  for (const DType dtype : kDTypes) {
    visit_dtype(dtype, [&]<class T>(T) {
      CHECK(kDTypeOf<T> == dtype);
      CHECK(size_of(dtype) == sizeof(T));
      CHECK(is_float(dtype) == std::is_floating_point_v<T>);
    });
  }
}

TEST_CASE("promotion picks the wider kind, in either order, and never mixes f32 with f64") {
  for (const DType a : kDTypes) {
    for (const DType b : kDTypes) {
      const bool mixes_floats = a != b && is_float(a) && is_float(b);
      const DType wider = is_float(a) || b == DType::boolean ? a : b;
      CHECK(promote_types(a, b) == (mixes_floats ? std::nullopt : std::optional(wider)));
    }
  }
}

}  // namespace
}  // namespace lehr::testing
