#include <lehr/train/run/self_check.h>

#include <lehr/autodiff/checks/op_checks.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/sample.h>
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

void check_machine(const std::function<void(const Verdict&)>& receive) {
  require(precision() == Precision::f32, "the checks' tolerances are for f32: leave out `precision`");
  for (const OpRow& row : op_table()) {
    receive(
        {row.name,
         {check_derivatives(row), check_against_reference(row), check_compiled(row), check_complaint(row)}});
  }
  if (default_device() != Device::cuda) return;
  for (const auto& [model, example] : {std::pair("mlp", Shape{3}), {"resnet12", Shape{7, 8, 1}}})
    receive({model, {check_training(model, example)}});
}

}  // namespace lehr
