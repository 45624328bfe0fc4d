#include <lehr/autodiff/functions.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/models/inference/sample.h>
#include <lehr/train/cli/commands.h>
#include <lehr/train/data/pictures.h>
#include <lehr/train/eval/denoising.h>
#include <lehr/train/eval/likelihood.h>
#include <lehr/train/eval/sample_judge.h>
#include <lehr/train/eval/samples.h>
#include <lehr/train/run/progress.h>
#include <lehr/train/run/run_folder.h>
#include <lehr/train/use/denoise_data.h>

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
  if (sigmas.empty()) {
    const auto in_range = [&](double sigma) { return !model.takes_noise() || sigma <= model.most_sigma(); };
    std::ranges::copy_if(kUsualSigmas, std::back_inserter(sigmas), in_range);
  }
  if (sigmas.empty()) sigmas = {model.most_sigma()};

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
  require(command.ais_chains.value_or(2) >= 2 && command.ais_steps.value_or(1) >= 1 &&
              command.steps.value_or(1) >= 1,
          "--ais-chains must be at least 2, and --ais-steps and --steps at least 1");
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
  require(!wanted("samples") ||
              std::min(data->size(), (training ? training : data)->size()) >= SampleJudge::kFewestExamples,
          "samples need at least {} examples to be compared with", SampleJudge::kFewestExamples);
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
      unless_it_diverges(subject, "log Z", report, [&] {
        report_likelihood(subject.model, *data, {command.ais_chains, command.ais_steps}, key.fold(2),
                          subject.name, report);
      });
  }
  write_file(folder / "eval.json", report.json());
  fmt::print("{}{}\n", report.table(), (folder / "eval.json").string());
}

}  // namespace lehr
