#include <cuda/gpu_testing.h>
#include <support/sweep.h>

namespace lehr::testing {
namespace {

TEST_CASE("random convolutions, pools and products on the GPU agree with f64, at each precision") {
  ON_THE_GPU();
  constexpr std::array kTolerances = {std::pair(Precision::f32, 1e-4), std::pair(Precision::tf32, 3e-3),
                                      std::pair(Precision::bf16, 3e-2)};
  const auto check_seed = [&](std::uint64_t seed) {
    const auto [rounding, tolerance] = kTolerances[seed % kTolerances.size()];
    set_precision(rounding);
    const CheckResult result = check_case(draw_case(seed), tolerance);
    set_precision(Precision::f32);
    return result;
  };
  const auto seeds = sweep_seeds(is_emulated() ? 24 : 500);
  dry_run([&] { std::ranges::for_each(seeds, check_seed); });
  for (const std::uint64_t seed : seeds) {
    INFO(draw_case(seed).description);
    CHECK_PASSES(check_seed(seed));
  }
}

}  // namespace
}  // namespace lehr::testing
