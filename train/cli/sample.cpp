#include <lehr/autodiff/functions.h>
#include <lehr/models/files/model_file.h>
#include <lehr/models/inference/sample.h>
#include <lehr/ops/profile.h>
#include <lehr/ops/ranks/ranks.h>
#include <lehr/train/cli/commands.h>
#include <lehr/train/cli/inputs.h>
#include <lehr/train/data/writers.h>
#include <lehr/train/run/progress.h>

namespace lehr {
namespace {

Target target_of(const SampleCommand& command) {
  require(command.weights.empty() || command.weights.size() == command.models.size(),
          "there are {} models but {} weights", command.models.size(), command.weights.size());
  std::vector<Expert> experts;
  for (const std::string& name : command.models)
    experts.push_back({load_model(name), command.weights.empty() ? 1 : command.weights[experts.size()]});
  return {experts, command.label, command.temperature};
}

// Each rank draws some of the samples that one process would, and then all have them all.
Samples draw_together(const Target& target, int64_t count, const Key& key, const Sampling& sampling) {
  if (ranks().count == 1) return draw_samples(target, count, key, sampling);
  require(count >= ranks().count, "{} samples cannot be shared by {} ranks", count, ranks().count);
  const Rows own = own_rows(count);
  Samples samples = draw_samples(
      target, own.count, key.for_part({scalar(static_cast<double>(own.first), DType::i64), count}), sampling);
  const Dims none = Dims::filled(samples.values.rank(), 0);
  samples.values = sum_over_ranks(
      {pad(samples.values, none.with(0, own.first), none.with(0, count - own.first - own.count))})[0];
  return samples;
}

// Short of divergence, a chain can still settle where the energy is wrong for want of data.
void remark_on_strays(const Tensor& samples, const Model& model) {
  constexpr double kFar = 30;
  const Tensor away =
      abs(model.units.encode(samples) - model.architecture.mean) / model.architecture.deviation;
  const double strays = sum(cast(max(away, feature_axes(away)) > kFar, DType::f32)).item();
  if (strays > 0 && !model.units.unit_range)
    tell(fmt::format("{} samples lie more than {} deviations from the data's mean", strays, kFar));
}

Collection collection_of(const Tensor& samples, const Model& model) {
  Collection collection;
  collection.append(RawArray::of(samples.values<float>(), samples.shape()));
  for (const std::string& name : model.units.columns)
    collection.columns.push_back({name, name, std::ssize(collection.columns)});
  collection.has_header = !collection.columns.empty();
  return collection;
}

}  // namespace

void run_sample(const SampleCommand& command, const Key& key) {
  require(command.count >= 1, "-n must be at least 1, not {}", command.count);
  require(command.steps.value_or(1) >= 1, "--steps must be at least 1, not {}", command.steps.value_or(1));
  const Target target = target_of(command);
  Sampling sampling = resolved(target, {command.sampler, command.steps, command.leapfrogs});
  if (!ranks().is_first()) return static_cast<void>(draw_together(target, command.count, key, sampling));

  std::vector<Path> keep;
  std::ranges::transform(command.models, std::back_inserter(keep), metrics_beside);
  const Output out(command.out, kinds_for_examples(target.model.architecture.example), keep);
  std::optional<Profile> profile;
  if (command.profile) profile.emplace();
  Progress progress("sampling by " + sampling.sampler, *sampling.steps);
  sampling.on_progress = [&](int64_t done) { progress.update(done); };
  const auto [drawn, report] = draw_together(target, command.count, key, sampling);
  if (profile) fmt::print("{}", profile->table());
  if (report) {
    fmt::print("{}: acceptance rate {:.2f}, step size {:.3g}, effective sample size {:.0f} of {} draws\n",
               sampling.sampler, report->acceptance, report->step_size, report->effective_draws,
               report->draws);
  }

  remark_on_strays(drawn, target.model);
  const Collection samples = collection_of(drawn, target.model);
  const auto writer = make_writer(out, samples);
  for (int64_t index = 0; index < samples.size(); ++index) writer->add(read_pixels(samples[index]));
  writer->finish();
  fmt::print("{}\n", command.out);
}

}  // namespace lehr
