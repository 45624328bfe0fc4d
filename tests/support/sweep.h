#pragma once

#include <lehr/ops/cpu/onednn.h>
#include <support/testing.h>

#include <ranges>

namespace lehr::testing {

// A convolution, pool or matrix product of random sizes.
struct SweepCase {
  std::string description;
  MultiFunction function;
  std::vector<Shape> inputs;
  double terms = 0;  // of all its sums together
  // Of a convolution or a product.
  std::variant<std::monostate, std::pair<Convolution, ConvShapes>, ProductSizes> sizes;
  CompileOptions options;
  int threads = 1;
};

// A seed gives the same case on any machine.
SweepCase draw_case(std::uint64_t seed);

// Compares the value and every gradient on the default device, eager and compiled, with the reference in f64.
CheckResult check_case(const SweepCase& drawn, double tolerance);

// `usual` cases from seed 0, unless LEHR_SWEEP_CASES or LEHR_SWEEP_SEED say otherwise.
std::ranges::iota_view<std::uint64_t, std::uint64_t> sweep_seeds(std::uint64_t usual);

}  // namespace lehr::testing
