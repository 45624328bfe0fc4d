#include <lehr/train/run/loop.h>

#include <lehr/train/run/progress.h>

#include <atomic>
#include <csignal>

namespace lehr {
namespace {

std::atomic<bool> stop_requested;

// While one lives, the first SIGINT or SIGTERM sets stop_requested instead of ending the process.
class DeferSignals {
 public:
  DeferSignals() {
    stop_requested = false;
    struct sigaction action = {};
    action.sa_handler = [](int) { stop_requested = true; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, &action, &interrupt_);
    sigaction(SIGTERM, &action, &terminate_);
  }
  ~DeferSignals() {
    sigaction(SIGINT, &interrupt_, nullptr);
    sigaction(SIGTERM, &terminate_, nullptr);
  }
  DeferSignals(const DeferSignals&) = delete;
  DeferSignals& operator=(const DeferSignals&) = delete;

 private:
  struct sigaction interrupt_ = {};
  struct sigaction terminate_ = {};
};

}  // namespace

void train_to_end(Trainer& trainer, const Recipe& recipe, const RunFolder& folder) {
  const int64_t log_every = std::clamp<int64_t>(recipe.steps / 100, 1, 100);
  const DeferSignals deferred;
  Progress progress("training", recipe.steps, trainer.steps_done());
  std::string note;
  while (trainer.steps_done() < recipe.steps) {
    if (stop_requested) {
      folder.save(trainer);
      fail("stopped and saved after step {}: continue with `lehr train --resume {}`", trainer.steps_done(),
           folder.path().string());
    }
    trainer.step();
    const int64_t step = trainer.steps_done();
    if (step % log_every == 0 || step == recipe.steps) {
      const StepReport report = trainer.report();
      folder.log(report);
      note = fmt::format("loss {:.4g}", report.loss);
    }
    if (recipe.checkpoint_every > 0 && step % recipe.checkpoint_every == 0 && step < recipe.steps)
      folder.save(trainer);
    progress.update(step, note);
  }
  folder.save(trainer);
}

}  // namespace lehr
