#pragma once

#include <support/testing.h>

namespace lehr::testing {

// Of an elementwise function, element by element.
Tensor derivative(const Function& f, const Tensor& x, int order);

// A value and its first three derivatives.
using Jet = std::array<long double, 4>;

// An elementwise function, with closed forms that owe nothing to lehr's formulas or rules.
struct KnownFunction {
  std::string name;
  Function function;
  Jet (*exact)(long double x);
};

const std::vector<KnownFunction>& known_functions();

// The largest error of each known function and derivative on the default device, over tiny, ordinary and huge
// arguments. It is relative to each result, and counts in units of what rounding the argument and the result
// could cause.
std::map<std::string, double> formula_errors(DType dtype);

// The largest error of f32 pow on the default device, in ulps. It is infinite if a result that f32 can hold
// is not exact.
double pow_error();

}  // namespace lehr::testing
