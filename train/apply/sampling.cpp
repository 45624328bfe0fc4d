#include <lehr/train/apply/sampling.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/files/model_file.h>
#include <lehr/ops/profile.h>
#include <lehr/ops/ranks/ranks.h>
#include <lehr/train/data/folders.h>
#include <lehr/train/data/writers.h>
#include <lehr/train/progress.h>

#include <cmath>

namespace lehr {
namespace {

Target target_of(const SamplingRequest& request) {
  require(request.weights.empty() || request.weights.size() == request.models.size(),
          "there are {} models but {} `weights`", request.models.size(), request.weights.size());
  std::vector<Expert> experts;
  for (const std::string& name : request.models)
    experts.push_back({load_model(name), request.weights.empty() ? 1 : request.weights[experts.size()]});
  return {experts, request.label, request.temperature};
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
    notice(fmt::format("{} samples lie more than {} standard deviations from the data's mean", strays, kFar));
}

// A table's columns are encoded with a standard deviation of 1, so a poor model shows without the data.
void remark_on_width(const Tensor& samples, const Model& model) {
  constexpr int64_t kEnough = 200;
  constexpr double kFarOff = 1.4;
  const std::vector<Feature>& features = model.units.features;
  if (features.empty() || samples.size(0) < kEnough || !model.support.is_known()) return;
  const std::vector<double> variances = variance(model.units.encode(samples, Key(0)), 0).values();
  const std::vector<int64_t> columns = model.units.column_of_slot();
  for (size_t slot = 0; slot < columns.size(); ++slot) {
    const double ratio = std::sqrt(variances[slot]);
    const bool is_short_tailed = model.support.highest[slot] - model.support.lowest[slot] < 10;
    if (features[columns[slot]].kind == ColumnKind::constant || !features[columns[slot]].codes.empty() ||
        !is_short_tailed)
      continue;
    if (std::max(ratio, 1 / ratio) < kFarOff) continue;
    return notice(fmt::format("in column {}, the samples have {:.2f} times the data's standard deviation",
                              label_of(features, columns[slot]), ratio));
  }
}

Collection collection_of(const Tensor& samples, const Model& model) {
  Collection collection;
  collection.append(RawArray::of(samples.values<float>(), samples.shape()));
  collection.features = model.units.features;
  for (const std::string& name : model.units.names())
    collection.columns.push_back({name, name, std::ssize(collection.columns)});
  collection.has_header = !collection.columns.empty();
  return collection;
}

}  // namespace

SamplingResult sample_models(const SamplingRequest& request) {
  require(request.count >= 1, "`count` must be at least 1, not {}", request.count);
  const Target target = target_of(request);
  const Key key(request.seed);
  Sampling sampling = resolved(target, request.sampling);
  if (!ranks().is_first()) return {draw_together(target, request.count, key, sampling), sampling.sampler};

  std::vector<Path> keep;
  std::ranges::transform(request.models, std::back_inserter(keep), metrics_beside);
  std::optional<Output> out;
  if (!request.out.empty()) out.emplace(request.out, kinds_for_examples(target.model.example()), keep);
  std::optional<Profile> profile;
  if (request.profile) profile.emplace();
  if (!sampling.on_progress)
    sampling.on_progress = Progress("sampling by " + sampling.sampler, *sampling.steps);
  const Samples drawn = draw_together(target, request.count, key, sampling);
  SamplingResult result{drawn, sampling.sampler, profile ? profile->table() : ""};
  remark_on_strays(drawn.values, target.model);
  if (!target.is_altered && request.label.empty()) remark_on_width(drawn.values, target.model);
  if (!out) return result;

  const Collection samples = collection_of(drawn.values, target.model);
  const auto writer = make_writer(*out, samples);
  for (int64_t index = 0; index < samples.size(); ++index) writer->add(read_pixels(samples[index]));
  writer->finish();
  return result;
}

}  // namespace lehr
