#include <lehr/train/run/loop.h>

#include <lehr/models/inference/sample.h>
#include <lehr/train/data/pictures.h>
#include <lehr/train/eval/held_out.h>
#include <lehr/train/eval/samples.h>
#include <lehr/train/progress.h>
#include <lehr/train/run/metrics.h>
#include <lehr/train/run/signals.h>

#include <numeric>

namespace lehr {
namespace {

// How often the run does what. It follows from the recipe and never from the clock, so that a resumed run
// writes the same files. A gradient of the energy costs a third of a training step on as many examples, which
// puts the held-out loss and the sample grids at about 1% of the run each.
struct Cadence {
  Cadence(const Recipe& recipe, const Model& model)
      : log(std::clamp<int64_t>(recipe.steps / 100, 1, 100)),
        measure(round_up(std::clamp<int64_t>(recipe.steps / 10, 100, 5000), log)),
        examples_in_a_band(std::max<int64_t>(
            1, std::min(measure, recipe.steps) * own_batch(recipe) / (50 * int64_t{kNoiseBands}))),
        samples(std::min<int64_t>(recipe.preview, model.architecture.example.rank() == 3 ? 16 : 256)),
        draw(recipe.sample_every > 0
                 ? recipe.sample_every
                 : round_up(1 + 33 * samples * gradients_to_sample(model) / own_batch(recipe), 1000)) {}

  static int64_t own_batch(const Recipe& recipe) { return own_rows(recipe.batch).count; }

  static int64_t gradients_to_sample(const Model& model) {
    const Sampling sampling = resolved(model, {});
    const SamplerKind& sampler = find_sampler(sampling.sampler);
    return *sampling.steps * sampler.gradients_in_a_step;
  }

  int64_t log;
  int64_t measure;
  int64_t examples_in_a_band;
  int64_t samples;
  int64_t draw;
};

// All ranks stop after the same step, whichever of them the signal reached.
int agreed_signal() { return static_cast<int>(max_over_ranks(DeferredSignals::received())); }

class Loop {
 public:
  Loop(Trainer& trainer, const DataSplit& data, const RunFolder& folder)
      : trainer_(trainer),
        data_(data),
        folder_(folder),
        recipe_(trainer.recipe()),
        every_(recipe_, trainer.in_training()),
        held_out_(recipe_, trainer.in_training().with_weights(trainer.averaged_weights()), data.held_out,
                  every_.examples_in_a_band),
        metrics_(folder.path(), held_out_.band_names(), trainer.steps_done()),
        progress_("training", recipe_.steps, trainer.steps_done()) {}

  void run() {
    while (step() < recipe_.steps) {
      if (every_.samples > 0 && step() > 0 && step() % every_.draw == 0) draw_samples();
      stop_for(agreed_signal());
      const int64_t parts = trainer_.parts();
      trainer_.step();
      if (trainer_.parts() != parts)
        notice(fmt::format("taking each batch in {} parts, to fit in memory", trainer_.parts()));
      if (is_due(every_.log)) log();
      if (is_due(recipe_.checkpoint_every) && step() < recipe_.steps) save();
      progress_.update(step(), note_);
    }
    save();
    flush_to_disk(folder_.path());
    if (const std::optional<int64_t> best = trainer_.stopped_early())
      notice(fmt::format("the held-out loss rose after step {}, so the model is that step's", *best));
  }

 private:
  static constexpr int64_t kFewestToStopBy = 10;

  int64_t step() const { return trainer_.steps_done(); }
  bool is_due(int64_t period) const {
    return step() == recipe_.steps || (period > 0 && step() % period == 0);
  }

  void log() {
    const StepReport report = trainer_.report();
    const std::vector<double> losses =
        is_due(every_.measure) ? held_out_.measure(trainer_.averaged_weights()) : std::vector<double>();
    if (!losses.empty() && data_.held_out.size() >= kFewestToStopBy)
      trainer_.validate(std::reduce(losses.begin(), losses.end()));
    metrics_.log(report, losses);
    note_ = fmt::format("loss {:.4g}", report.loss);
  }

  // No checkpoint may be ahead of the metrics, even after a power cut.
  void save() const {
    metrics_.flush();
    folder_.save(trainer_);
  }

  void stop_for(int signal) const {
    if (signal == 0) return;
    save();
    flush_to_disk(folder_.path());
    throw Interrupted(signal, fmt::format("stopped and saved after step {}", step()), folder_.path());
  }

  void draw_samples() const {
    trainer_.check_health();
    const Model model = trainer_.model_to_sample();
    Tensor samples;
    try {
      samples = sample(model, every_.samples, Key(recipe_.seed), std::nullopt,
                       [](int64_t) { require(DeferredSignals::received() == 0, "stopping"); });
    } catch (const Error& error) {
      if (DeferredSignals::received() != 0) return;
      return notice(fmt::format("no samples at step {}: {}", step(), error.what()));
    }
    const Tensor picture = samples_picture(model, samples, data_.training);
    write_png(folder_.path() / fmt::format("samples-{:07}.png", step()), picture);
    metrics_.log_samples(step(), picture);
  }

  const DeferredSignals deferred_;
  Trainer& trainer_;
  const DataSplit& data_;
  const RunFolder& folder_;
  const Recipe& recipe_;
  Cadence every_;
  HeldOutLoss held_out_;
  Metrics metrics_;
  Progress progress_;
  std::string note_;
};

}  // namespace

DataSplit hold_out(const Dataset& data, const Recipe& recipe) {
  constexpr int64_t kMostHeldOut = 1000;
  const auto share = static_cast<int64_t>(recipe.held_out * static_cast<double>(data.size()));
  const auto [training, held_out] = data.split(std::min(share, kMostHeldOut));
  return {training, held_out};
}

void train_to_end(Trainer& trainer, const DataSplit& data, const RunFolder& folder) {
  Loop(trainer, data, folder).run();
}

void follow_to_end(Trainer& trainer) {
  const DeferredSignals deferred;
  while (trainer.steps_done() < trainer.recipe().steps) {
    if (const int signal = agreed_signal()) throw Interrupted(signal, "stopped");
    trainer.step();
  }
}

}  // namespace lehr
