#include <lehr/train/eval/evaluation.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/models/inference/density.h>
#include <lehr/models/inference/sample.h>
#include <lehr/train/apply/denoise_data.h>
#include <lehr/train/apply/gaps.h>
#include <lehr/train/data/folders.h>
#include <lehr/train/data/pictures.h>
#include <lehr/train/eval/denoising.h>
#include <lehr/train/eval/likelihood.h>
#include <lehr/train/eval/sample_judge.h>
#include <lehr/train/eval/samples.h>
#include <lehr/train/progress.h>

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

int64_t count_of(const EvaluationRequest& request) { return request.count.value_or(1000); }

bool is_wanted(const EvaluationRequest& request, const char* measure) {
  return request.only.empty() || std::ranges::count(request.only, measure) > 0;
}

void check_settings(const EvaluationRequest& request) {
  for (const std::string& measure : request.only) {
    require(measure == "denoising" || measure == "samples" || measure == "likelihood" || measure == "log-z",
            "`only` takes denoising, samples, likelihood and log-z, not '{}'", measure);
  }
  const auto check_used = [&](bool given, const char* setting, const char* measure) {
    require(!given || is_wanted(request, measure),
            "`{}` does not apply: it is for {}, which `only` leaves out", setting, measure);
  };
  check_used(!request.sigmas.empty(), "sigma", "denoising");
  check_used(request.count.has_value(), "count", "samples");
  check_used(!request.sampler.empty(), "sampler", "samples");
  check_used(request.steps.has_value(), "steps", "samples");
  check_used(!request.training_data.empty(), "training-data", "samples");
  check_used(request.ais_steps.has_value(), "ais-steps", "log-z");
  check_used(request.ais_chains.has_value(), "ais-chains", "log-z");
  require(count_of(request) >= 2, "`count` must be at least 2, not {}", count_of(request));
  require(request.ais_chains.value_or(2) >= 2 && request.ais_steps.value_or(1) >= 1,
          "`ais-chains` must be at least 2, and `ais-steps` at least 1");
}

std::vector<Subject> subjects_of(const EvaluationRequest& request, const Path& folder) {
  std::vector<Subject> subjects;
  for (const std::string& name : request.models) {
    require(std::ranges::count(request.models, name) == 1, "the model {} is named twice", name);
    const std::string prefix = request.models.size() > 1 ? fmt::format("{}-", subjects.size() + 1) : "";
    const Model& model = subjects.emplace_back(load_model(name), name, folder / prefix).model;
    const Model& first = subjects[0].model;
    require(model.example() == first.example() && model.units.names() == first.units.names() &&
                std::ranges::equal(model.units.features, first.units.features, {}, &Feature::words,
                                   &Feature::words),
            "{} and {} take different examples, so evaluate them apart", subjects[0].name, name);
    if (!request.sampler.empty() || request.steps) resolved(model, {request.sampler, request.steps});
    if (!request.only.empty() && is_wanted(request, "likelihood")) log_density(model);
    for (const double sigma : request.sigmas) check_noise_level(model, sigma);
  }
  return subjects;
}

void measure_denoising(const Subject& subject, const EvaluationRequest& request, const Key& key,
                       Report& report) {
  constexpr int64_t kMostExamples = 500;
  const Model& model = subject.model;
  if (density_noise(model.parametrization) == 0)
    return report.remark(subject.name + " was trained without noise, so it does not denoise.");
  const Tensors examples = examples_to_denoise(
      with_gaps_drawn(model, load_for_restoring(request.data, model, request.reading), key.fold(-1)),
      kMostExamples);
  report.set(subject.name, {"denoised", "examples denoised"}, static_cast<double>(examples.size()));
  const bool is_told = !assumed_noise(model.parametrization);
  const double highest = training_noise(model.parametrization).highest;
  std::vector<double> sigmas = request.sigmas;
  if (sigmas.empty()) {
    const auto in_range = [&](double sigma) { return !is_told || sigma <= highest; };
    std::ranges::copy_if(kUsualSigmas, std::back_inserter(sigmas), in_range);
  }
  if (sigmas.empty()) sigmas = {highest};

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
    if (is_told)
      set("psnr_told", "PSNR in dB, told σ", try_denoising(model, examples, sigma, Told::sigma, noise).psnr);
    set("loss", "squared error over σ², blind", blind.loss);
  }
  if (trials[0].clean.defined()) subject.draw("denoising", denoising_picture(trials));
}

void measure_samples(const Subject& subject, const EvaluationRequest& request, const SampleJudge& judge,
                     const Dataset& data, const Key& key) {
  Sampling sampling = resolved(subject.model, {request.sampler, request.steps});
  sampling.on_progress = Progress("sampling", *sampling.steps);
  const Tensor samples = draw_samples(subject.model, count_of(request), key, sampling).values;
  const Tensor shown =
      data.is_images() ? slice(samples, 0, 0, std::min<int64_t>(count_of(request), 100)) : samples;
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

Evaluation evaluate_models(const EvaluationRequest& request) {
  check_settings(request);
  const Key key(request.seed);
  const Path folder = request.out.empty() ? unused_run_path("eval") : Path(request.out);
  check_unused(folder);
  const std::vector<Subject> subjects = subjects_of(request, folder);
  const auto wanted = [&](const char* measure) { return is_wanted(request, measure); };
  Report report;
  const auto load = [&](const std::string& path, const DataOptions& reading) {
    const Dataset all = load_dataset(path, options_for(subjects[0].model, reading));
    if (const int64_t count = all.size() - all.complete().size(); count > 0)
      report.remark(
          fmt::format("{} rows of {} have gaps, which are filled with draws from {}. That flatters it.",
                      count, path, subjects[0].name));
    return with_gaps_drawn(subjects[0].model, all, key.fold(-1));
  };
  std::optional<Dataset> data;
  std::optional<Dataset> training;
  if (wanted("samples") || wanted("log-z")) data = load(request.data, request.reading);
  if (wanted("samples") && !request.training_data.empty()) {
    DataOptions reading = request.reading;
    if (std::filesystem::is_regular_file(reading.labels)) reading.labels.clear();  // that file is for `data`
    training = load(request.training_data, reading);
  }
  require(!wanted("samples") ||
              std::min(data->size(), (training ? training : data)->size()) >= SampleJudge::kFewestExamples,
          "samples need at least {} examples to be compared with", SampleJudge::kFewestExamples);
  std::filesystem::create_directories(folder);

  for (const Subject& subject : subjects) {
    if (wanted("denoising")) measure_denoising(subject, request, key.fold(0), report);
  }
  if (wanted("samples")) {
    const SampleJudge judge(*data, training ? *training : *data, report);
    for (const Subject& subject : subjects)
      unless_it_diverges(subject, "samples", report,
                         [&] { measure_samples(subject, request, judge, *data, key.fold(1)); });
    judge.judge_real_data(count_of(request));
  }
  for (const Subject& subject : subjects) {
    if (!wanted("likelihood") || (request.only.empty() && !known_log_z(subject.model))) continue;
    report_likelihood(subject.model, load_dataset(request.data, options_for(subject.model, request.reading)),
                      subject.name, report);
  }
  for (const Subject& subject : subjects) {
    if (wanted("log-z"))
      unless_it_diverges(subject, "log Z", report, [&] {
        report_log_z(subject.model, *data, {request.ais_chains, request.ais_steps}, key.fold(2), subject.name,
                     report);
      });
  }
  write_file(folder / "eval.json", report.json());
  return {report, folder / "eval.json"};
}

}  // namespace lehr
