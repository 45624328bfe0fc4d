#include <lehr/ops/compile/trace.h>
#include <support/testing.h>

#include <set>

namespace lehr::testing {
namespace {

void check_every_row(CheckResult (*check)(const OpRow&)) {
  for (const OpRow& row : op_table()) {
    INFO(row.name);
    CHECK_PASSES(check(row));
  }
}

TEST_CASE("derivatives of orders 1 to 3 match finite differences") { check_every_row(check_derivatives); }
TEST_CASE("the CPU agrees with the reference in f64") { check_every_row(check_against_reference); }
TEST_CASE("compiled agrees with eager") { check_every_row(check_compiled); }
TEST_CASE("wrong inputs are refused in the expected words") { check_every_row(check_complaint); }

TEST_CASE("the reference backend compiles too") {
  const DeviceScope scope(Device::reference);
  check_every_row(check_compiled);
}

TEST_CASE("the table exercises every primitive") {
  std::set<Op> seen;
  for (const OpRow& row : op_table()) {
    const Tensors inputs = sample_inputs(row, 2);
    Trace trace;
    for (const Node& node : trace.finish(value_and_derivatives(row.function, inputs)).graph.nodes)
      seen.insert(node.op());
  }
  for (int op = 0; op < kPrimitiveCount; ++op) {
    INFO(std::string(name_of(static_cast<Op>(op))));
    CHECK(seen.contains(static_cast<Op>(op)));
  }
}

}  // namespace
}  // namespace lehr::testing
