#include <cuda/gpu_testing.h>

namespace lehr::testing {
namespace {

void check_every_row(CheckResult (*check)(const OpRow&)) {
  ON_THE_GPU();
  dry_run([&] { std::ranges::for_each(op_table(), check); });
  for (const OpRow& row : op_table()) {
    INFO(row.name);
    CHECK_PASSES(check(row));
  }
}

TEST_CASE("on the GPU, derivatives of orders 1 to 3 match differences") {
  check_every_row(check_derivatives);
}
TEST_CASE("the GPU agrees with the reference in f64") { check_every_row(check_against_reference); }
TEST_CASE("on the GPU, compiled agrees with eager") { check_every_row(check_compiled); }
TEST_CASE("the GPU refuses wrong inputs in the expected words") { check_every_row(check_complaint); }

}  // namespace
}  // namespace lehr::testing
