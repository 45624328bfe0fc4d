#include <lehr/train/cli/check.h>

#include <lehr/autodiff/checks/op_checks.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/sample.h>
#include <lehr/train/cli/commands.h>
#include <lehr/train/run/trainer.h>

namespace lehr {
namespace {

Tensors train_and_sample(const std::string& model, const Shape& example) {
  const Dataset data(uniform(example.inserted(0, 16), Key(1)));
  Trainer trainer({.model = model, .width = 4, .steps = 100, .batch = 4, .warmup = 0}, data);
  Tensors results;
  for (int step = 0; step < 6; ++step) {
    trainer.step();
    const StepReport report = trainer.report();
    results.insert(results.end(), {scalar(report.loss), scalar(report.gradient_norm)});
  }
  results.push_back(sample(trainer.model(), 2, Key(3), 8));
  return results;
}

}  // namespace

CheckResult check_training(const std::string& model, const Shape& example) {
  const Tensors results = train_and_sample(model, example);
  CheckResult result = check_close("a second run", train_and_sample(model, example), results, 0);
  const DeviceScope scope(Device::cpu);
  result.merge(check_close("against the CPU", results, train_and_sample(model, example), 1e-3));
  return result;
}

void run_check() {
  require(precision() == Precision::f32, "the checks' tolerances are for f32: leave out --precision");
  constexpr const char* kLine = "{:<28}{:>12}{:>12}{:>12}{:>12}\n";
  fmt::print("Largest relative errors on device {}\n", default_device());
  fmt::print(fmt::runtime(kLine), "op", "orders 1-3", "reference", "compiled", "bad input");
  std::vector<std::string> failures;
  int checks = 0;
  const auto verdict = [&](const std::string& name, const CheckResult& result) -> std::string {
    ++checks;
    if (result) return fmt::format("{:.0e}", result.error);
    failures.push_back(fmt::format("{}: {}", name, result.failure));
    return "FAILED";
  };
  for (const OpRow& row : op_table()) {
    const auto cell = [&](CheckResult (*check)(const OpRow&)) {
      const CheckResult result = check(row);
      const std::string text = verdict(row.name, result);
      return result && check == check_complaint ? "refused" : text;
    };
    fmt::print(fmt::runtime(kLine), row.name, cell(check_derivatives), cell(check_against_reference),
               cell(check_compiled), cell(check_complaint));
  }
  if (default_device() == Device::cuda) {
    for (const auto& [model, example] : {std::pair("mlp", Shape{3}), {"resnet12", Shape{7, 8, 1}}}) {
      fmt::print("training and sampling {}, against the CPU: {}\n", model,
                 verdict(model, check_training(model, example)));
    }
  }
  for (const std::string& failure : failures) fmt::print("{}\n", failure);
  fmt::print("{} passed, {} failed\n", checks - std::ssize(failures), failures.size());
  require(failures.empty(), "{} checks failed", failures.size());
}

}  // namespace lehr
