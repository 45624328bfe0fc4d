#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/models/inference/log_z.h>
#include <lehr/models/inference/sample.h>
#include <lehr/train/cli/commands.h>
#include <lehr/train/data/pictures.h>
#include <lehr/train/eval/denoising.h>
#include <lehr/train/eval/sample_judge.h>
#include <lehr/train/eval/samples.h>
#include <lehr/train/run/progress.h>
#include <lehr/train/run/run_folder.h>
#include <lehr/train/use/denoise_data.h>

#include <numbers>

namespace lehr {
namespace {

// One model under evaluation.
struct Subject {
  Model model;
  std::string name;  // its column
  Path pictures;     // what the names of its pictures begin with

  void draw(const std::string& what, const Tensor& picture) const {
    if (picture.defined()) write_png(pictures.string() + what + ".png", picture);
  }
};

std::vector<Subject> subjects_of(const EvalCommand& command, const Path& folder) {
  std::vector<Subject> subjects;
  for (const std::string& name : command.models) {
    require(std::ranges::count(command.models, name) == 1, "the model {} is named twice", name);
    const std::string prefix = command.models.size() > 1 ? fmt::format("{}-", subjects.size() + 1) : "";
    const Model& model = subjects.emplace_back(load_model(name), name, folder / prefix).model;
    const Model& first = subjects[0].model;
    require(model.architecture.example == first.architecture.example &&
                model.units.columns == first.units.columns,
            "{} and {} take different examples, so evaluate them apart", subjects[0].name, name);
    if (!command.sampler.empty() || command.steps) resolved(model, {command.sampler, command.steps});
    for (const double sigma : command.sigmas) check_noise_level(model, sigma);
  }
  return subjects;
}

void measure_denoising(const Subject& subject, const EvalCommand& command, const Key& key, Report& report) {
  constexpr int64_t kMostExamples = 500;
  const Model& model = subject.model;
  if (model.calibrated)
    return report.remark(subject.name + " was trained without noise, so it does not denoise.");
  const Tensors examples =
      examples_to_denoise(load_for_restoring(command.data, model, command.reading), kMostExamples);
  report.set(subject.name, {"denoised", "examples denoised"}, static_cast<double>(examples.size()));
  std::vector<double> sigmas = command.sigmas;
  if (sigmas.empty()) sigmas.assign(kUsualSigmas.begin(), kUsualSigmas.end());

  std::vector<DenoisingTrial> trials;
  for (const double sigma : sigmas) {
    const Key noise = key.fold(std::ssize(trials));
    const DenoisingTrial blind =
        trials.emplace_back(try_denoising(model, examples, sigma, Told::nothing, noise));
    const auto set = [&](const char* name, const char* heading, double value) {
      report.set(subject.name,
                 {fmt::format("{}_{}", name, sigma), fmt::format("σ = {:.3g}: {}", sigma, heading)}, value);
    };
    set("psnr", "PSNR in dB, blind", blind.psnr);
    if (model.takes_noise())
      set("psnr_told", "PSNR in dB, told σ", try_denoising(model, examples, sigma, Told::sigma, noise).psnr);
    set("loss", "squared error over σ², blind", blind.loss);
  }
  if (trials[0].clean.defined()) subject.draw("denoising", denoising_picture(trials));
}

void measure_samples(const Subject& subject, const EvalCommand& command, const SampleJudge& judge,
                     const Dataset& data, const Key& key) {
  Sampling sampling = resolved(subject.model, {command.sampler, command.steps});
  Progress progress("sampling", *sampling.steps);
  sampling.on_progress = [&](int64_t done) { progress.update(done); };
  const Tensor samples = draw_samples(subject.model, command.count, key, sampling).values;
  const Tensor shown =
      data.is_images() ? slice(samples, 0, 0, std::min<int64_t>(command.count, 100)) : samples;
  subject.draw("samples", samples_picture(subject.model, shown, data));
  subject.draw("neighbours", judge.judge(subject.name, samples));
}

// From nats for encoded examples to bits for the user's: for pixels in 256 steps, or a table's own units.
double bits_per_dimension(const Model& model, double nats) {
  const Units& units = model.units;
  const double stretch = units.scale.defined() ? mean(log(where(units.scale > 0, units.scale, 1))).item() : 0;
  const auto dimensions = static_cast<double>(model.architecture.example.product());
  return (nats / dimensions + stretch) / std::numbers::ln2 + (units.unit_range ? 8 : 0);
}

void measure_log_z(const Subject& subject, const EvalCommand& command, const Dataset& data, const Key& key,
                   Report& report) {
  const Model& model = subject.model;
  const Tensor examples = first_examples(shuffled_part(data, 2000), 2000);
  const double mean_energy = mean(compile([&](const Tensor& x) { return model(x); })(examples)).item();
  const auto set = [&](const std::string& name, const std::string& heading, double log_z) {
    report.set(subject.name, {"bits_per_dimension_" + name, "bits per dimension, " + heading},
               bits_per_dimension(model, mean_energy + log_z));
    report.set(subject.name, {"log_z_" + name, "log Z, " + heading}, log_z);
  };
  if (const auto exact = model.exact_log_z()) set("exact", "exact", *exact);
  if (!model.calibrated)
    report.remark(
        "A model trained with noise is not the data's density: log Z is that of its energy as `lehr energy` "
        "gives it.");

  // A network's gradient on an image costs a thousand times that on a row.
  const bool costly = data.is_images() && !find_energy(model.architecture.name).log_z;
  ImportanceSampling options{command.ais_chains.value_or(costly ? 8 : 512),
                             command.ais_steps.value_or(costly ? 100 : 1000)};
  Progress progress("estimating log Z", options.total_steps());
  options.on_progress = [&](int64_t done) { progress.update(done); };
  const LogZ found =
      estimate_log_z(model.energy.at_noise(model.usual_sigma()), model.units.encode(examples), key, options);
  for (const auto& [name, estimate] :
       {std::pair("forward", found.forward), std::pair("reverse", found.reverse)}) {
    set(name, fmt::format("{} AIS", name), estimate.value);
    report.set(subject.name, {fmt::format("log_z_{}_error", name), "  its standard error"}, estimate.error);
    report.set(subject.name, {fmt::format("log_z_{}_spread", name), "  spread of single chains"},
               estimate.spread);
  }
  if (!(std::abs(found.reverse.value - found.forward.value) < 1))
    report.remark(subject.name +
                  ": the estimates of log Z disagree, so neither has converged. Raise --ais-steps.");
}

// One model's runaway chains should not cost the user all the other figures.
void unless_it_diverges(const Subject& subject, const char* what, Report& report,
                        const std::function<void()>& measure) {
  try {
    measure();
  } catch (const Diverged& error) {
    report.remark(fmt::format("{} has no {}, because {}.", subject.name, what, error.what()));
  }
}

}  // namespace

void run_eval(const EvalCommand& command, const Key& key) {
  require(command.count >= 2, "-n must be at least 2, not {}", command.count);
  const Path folder = command.out.empty() ? unused_run_path("eval") : Path(command.out);
  check_unused(folder);
  const std::vector<Subject> subjects = subjects_of(command, folder);
  const auto wanted = [&](const char* measure) {
    return command.only.empty() || std::ranges::count(command.only, measure) > 0;
  };
  const auto load = [&](const std::string& path, const DataOptions& reading) {
    return load_dataset(path, options_for(subjects[0].model, reading));
  };
  std::optional<Dataset> data;
  std::optional<Dataset> training;
  if (wanted("samples") || wanted("log-z")) data = load(command.data, command.reading);
  if (wanted("samples") && !command.training_data.empty()) {
    DataOptions reading = command.reading;
    if (std::filesystem::is_regular_file(reading.labels)) reading.labels.clear();  // that file is for --data
    training = load(command.training_data, reading);
  }
  std::filesystem::create_directories(folder);

  Report report;
  for (const Subject& subject : subjects) {
    if (wanted("denoising")) measure_denoising(subject, command, key.fold(0), report);
  }
  if (wanted("samples")) {
    const SampleJudge judge(*data, training ? *training : *data, report);
    for (const Subject& subject : subjects)
      unless_it_diverges(subject, "samples", report,
                         [&] { measure_samples(subject, command, judge, *data, key.fold(1)); });
    judge.judge_real_data(command.count);
  }
  for (const Subject& subject : subjects) {
    if (wanted("log-z"))
      unless_it_diverges(subject, "log Z", report,
                         [&] { measure_log_z(subject, command, *data, key.fold(2), report); });
  }
  write_file(folder / "eval.json", report.json());
  fmt::print("{}{}\n", report.table(), (folder / "eval.json").string());
}

}  // namespace lehr
