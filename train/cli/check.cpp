#include <lehr/autodiff/checks/op_checks.h>
#include <lehr/train/cli/commands.h>

namespace lehr {

void run_check() {
  constexpr const char* kLine = "{:<28}{:>12}{:>12}{:>12}{:>12}\n";
  fmt::print("Largest relative errors on device {}\n", default_device());
  fmt::print(fmt::runtime(kLine), "op", "orders 1-3", "reference", "compiled", "bad input");
  std::vector<std::string> failures;
  int checks = 0;
  for (const OpRow& row : op_table()) {
    const auto cell = [&](CheckResult (*check)(const OpRow&)) -> std::string {
      ++checks;
      const CheckResult result = check(row);
      if (result) return check == check_complaint ? "refused" : fmt::format("{:.0e}", result.error);
      failures.push_back(fmt::format("{}: {}", row.name, result.failure));
      return "FAILED";
    };
    fmt::print(fmt::runtime(kLine), row.name, cell(check_derivatives), cell(check_against_reference),
               cell(check_compiled), cell(check_complaint));
  }
  for (const std::string& failure : failures) fmt::print("{}\n", failure);
  fmt::print("{} passed, {} failed\n", checks - std::ssize(failures), failures.size());
  require(failures.empty(), "{} checks failed", failures.size());
}

}  // namespace lehr
