#include <cuda/gpu_testing.h>
#include <lehr/ops/backend.h>
#include <lehr/train/run/self_check.h>

namespace lehr::testing {
namespace {

struct Job {
  Recipe recipe;
  Dataset data;
};

Job job_for(const std::string& model) {
  const DeviceScope scope(Device::cpu);
  const Shape examples = model == "mlp" ? Shape{16, 3} : Shape{16, 7, 8, 1};
  return {{.model = model, .width = 4, .steps = 100, .batch = 4, .warmup = 0},
          Dataset(uniform(examples, Key(1)))};
}

// The loss and the gradient's norm at each of some more steps.
Tensor progress_of(Trainer& trainer, int steps) {
  std::vector<double> figures;
  for (int step = 0; step < steps; ++step) {
    trainer.step();
    const StepReport report = trainer.report();
    figures.insert(figures.end(), {std::log(report.loss), std::log(report.gradient_norm)});
  }
  return tensor(figures).to(Device::cpu);
}

TEST_CASE("the GPU trains and samples as the CPU does") {
  ON_THE_GPU();
  CHECK_PASSES(check_training("mlp", {3}));
  CHECK_PASSES(check_training("resnet12", {7, 8, 1}));
}

TEST_CASE("a training step on the GPU is one graph launch, and the host does not wait") {
  ON_THE_GPU();
  const Job job = job_for("resnet12");
  Trainer trainer(job.recipe, job.data);
  for (int step = 0; step < 6; ++step) trainer.step();
  const Emulator before = emulator() != nullptr ? *emulator() : Emulator();
  const size_t allocations = memory_use().allocations;
  for (int step = 0; step < 10; ++step) trainer.step();
  CHECK(memory_use().allocations - allocations == 10);  // the batches
  if (emulator() != nullptr) {
    CHECK(emulator()->graphs_launched - before.graphs_launched == 10);
    CHECK(emulator()->graphs_captured == before.graphs_captured);
    CHECK(emulator()->launches == before.launches);
    CHECK(emulator()->waits == before.waits);
  }
  CHECK(trainer.report().step == 16);
}

TEST_CASE("training moves between the CPU and the GPU") {
  ON_THE_GPU();
  const Job job = job_for("mlp");
  const auto continue_on = [&](Device device, NamedTensors& state) {
    const DeviceScope scope(device);
    Trainer trainer(job.recipe, job.data);
    for (auto& [name, value] : state) value = value.to(device);
    if (!state.empty()) trainer.restore(state);
    Tensor progress = progress_of(trainer, 3);
    state = trainer.state();
    return progress;
  };
  NamedTensors moving;
  NamedTensors staying;
  for (const Device device : {Device::cpu, Device::cuda, Device::cpu}) {
    CHECK_CLOSE(continue_on(device, moving), continue_on(Device::cpu, staying), 1e-3);
  }
}

}  // namespace
}  // namespace lehr::testing
