#include <lehr/train/eval/likelihood.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/density.h>
#include <lehr/models/inference/log_z.h>
#include <lehr/train/apply/densities.h>
#include <lehr/train/eval/samples.h>
#include <lehr/train/progress.h>

#include <numbers>

namespace lehr {
namespace {

// From nats for encoded examples to bits for the user's: for pixels in 256 steps, or a table's own units.
double bits_per_dimension(const Model& model, const Tensor& examples, double nats) {
  const double own = nats - mean(model.units.log_jacobian(examples)).item();
  return own / static_cast<double>(model.example().product()) / std::numbers::ln2 +
         (model.units.unit_range ? 8 : 0);
}

LogZ estimate(const Model& model, const Tensor& examples, const AnnealingEffort& effort, const Key& key) {
  // A network's gradient on an image costs a thousand times that on a row.
  const bool costly = examples.rank() == 4 && !find_energy(model.architecture.name).log_z;
  ImportanceSampling options{effort.chains.value_or(costly ? 8 : 512),
                             effort.steps.value_or(costly ? 100 : 1000)};
  options.on_progress = Progress("estimating log Z", options.total_steps());
  return estimate_log_z(model.confined_energy().at_noise(density_noise(model.parametrization)),
                        model.units.encode(examples, key.fold(-1)), key, options);
}

}  // namespace

void report_log_z(const Model& model, const Dataset& data, const AnnealingEffort& effort, const Key& key,
                  const std::string& column, Report& report) {
  constexpr int64_t kEnoughExamples = 2000;
  const Tensor examples = first_examples(shuffled_part(data, kEnoughExamples), kEnoughExamples);
  const double mean_energy = mean(compile([&](const Tensor& x) { return model(x); })(examples)).item();
  const auto set = [&](const std::string& name, const std::string& heading, double log_z) {
    report.set(column, {"bits_per_dimension_" + name, "bits per dimension, " + heading},
               bits_per_dimension(model, examples, mean_energy + log_z));
    report.set(column, {"log_z_" + name, "log Z, " + heading}, log_z);
  };
  if (const auto exact = model.exact_log_z()) set("exact", "exact", *exact);
  if (const auto own = measured_log_z(model.parametrization, density_noise(model.parametrization)))
    set("stored", "as the model stores it", *own);
  if (density_noise(model.parametrization) > 0)
    report.remark(
        "A model trained with noise is not the data's density: log Z is that of its energy as it was "
        "trained.");

  const auto [forward, reverse] = estimate(model, examples, effort, key);
  for (const auto& [name, found] : {std::pair("forward", forward), std::pair("reverse", reverse)}) {
    set(name, fmt::format("{} AIS", name), found.value);
    report.set(column, {fmt::format("log_z_{}_error", name), "  its standard error"}, found.error);
    report.set(column, {fmt::format("log_z_{}_spread", name), "  standard deviation of single chains"},
               found.spread);
  }
  if (forward.value > reverse.value + 1) {
    report.remark(column +
                  ": the forward estimate of log Z is the higher. The energy may fall away far from the "
                  "data, and have no Z.");
  } else if (!(reverse.value < forward.value + 1)) {
    report.remark(column + ": the estimates of log Z disagree, so neither has converged. Raise `ais-steps`.");
  }
}

void report_likelihood(const Model& model, const Dataset& data, const std::string& column, Report& report) {
  constexpr int64_t kEnoughImages = 1000;
  Dataset measured = data;
  if (data.is_images()) {
    // Pixels are discrete, and the model's density is that of noisy ones.
    const Tensor images = first_examples(shuffled_part(data, kEnoughImages), kEnoughImages);
    measured = Dataset(images + density_level(model) * normal_like(images, Key(0)));
  }
  const Tensor nats = cast(Tensor::from(log_densities(model, measured), {measured.size()}), DType::f64);
  report.set(column, {"log_likelihood", "log-likelihood in nats, an estimate"}, mean(nats).item());
  report.set(column, {"log_likelihood_error", "  its standard error"},
             sqrt(variance(nats) / nats.size()).item());
  if (!data.is_images()) return;
  const double bits = -mean(nats).item() / static_cast<double>(data.example().product()) / std::numbers::ln2;
  report.set(column, {"bits_per_dimension", "bits per dimension, an estimate"},
             bits + (model.units.unit_range ? 8 : 0));
}

}  // namespace lehr
