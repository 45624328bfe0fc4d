#include <lehr/models/inference/impute.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/gaps/filling.h>
#include <lehr/models/inference/inpaint.h>
#include <lehr/models/samplers/noise_annealing.h>

#include <cmath>

namespace lehr {
namespace {

constexpr int64_t kDrawsInAMean = 32;

// It gives `count` rows for each of these, from which only the gaps are taken.
using Filler = std::function<Tensor(const Tensor& rows, const Key& key)>;

// Shows `fill` only rows with gaps, and few enough that `copies` of each take little memory.
Tensor fill_gaps(const Model& model, const Tensor& rows, int64_t count, int64_t copies, const Key& key,
                 const OnProgress& on_progress, const Filler& fill) {
  constexpr int64_t kValuesAtOnce = 1 << 19;
  constexpr int64_t kRowsAtOnce = 1 << 14;
  model.check_batch(rows.shape());
  require(rows.rank() == 2, "only a table's gaps can be imputed: for images, use inpaint");
  const int64_t width = rows.size(1);
  const int64_t most =
      std::max<int64_t>(1, std::min(kRowsAtOnce, kValuesAtOnce / model.architecture.example[0]) / copies);
  const std::vector<double> values = rows.values();
  std::vector<double> result = repeat_rows(rows, count).values();
  for (int64_t next = 0; next < rows.size(0);) {
    std::vector<int64_t> places;
    for (; next < rows.size(0) && std::ssize(places) < most; ++next) {
      const auto row = std::span(values).subspan(next * width, width);
      if (std::ranges::any_of(row, [](double value) { return std::isnan(value); })) places.push_back(next);
    }
    if (places.empty()) break;
    const std::vector<double> filled =
        fill(take(rows, Tensor::from(places, {std::ssize(places)})), key.fold(next)).values();
    for (auto value = filled.begin(); const int64_t place : places) {
      for (double& cell : std::span(result).subspan(place * count * width, count * width)) {
        if (std::isnan(cell)) cell = *value;
        ++value;
      }
    }
    if (on_progress) on_progress(next);
  }
  return tensor(result, rows.shape().with(0, rows.size(0) * count), rows.dtype());
}

// [N·count, D] as [N, count, D].
Tensor by_row(const Tensor& draws, int64_t count) { return reshape(draws, {-1, count, draws.size(1)}); }

Tensor draws_by_energy(const Model& model, const Tensor& rows, int64_t count, const Key& key) {
  const Tensor copies = repeat_rows(rows, count);
  return inpaint(model, copies, copies != copies, key);
}

// Conditional annealed Langevin dynamics, from noise weak enough that a draw keeps to its cluster. An energy
// that knows no range of noise leaves the draws as they are.
Tensor refined(const Model& model, const Tensor& evidence, const Tensor& draws, const Key& key) {
  constexpr NoiseRange kNoise{0.05, 0.3};
  constexpr int64_t kSteps = 12;
  const Target target(model);
  if (!target.at_any_level) return draws;
  const Tensor copies = repeat_rows(evidence, draws.size(0) / evidence.size(0));
  const Tensor hidden = copies != copies;
  const Target given = target.transformed([&](const Energy& energy) -> Energy {
    return [&, energy](const Tensor& x, const Condition& condition) {
      return energy(where(hidden, x, draws), condition);
    };
  });
  const std::vector<double> levels =
      noise_schedule(target.trained.clamp(kNoise.highest), target.trained.clamp(kNoise.lowest), kSteps);
  const Tensor start = draws + levels[0] * normal_like(draws, key.fold(0));
  return where(hidden, langevin_to_data(given, start, levels, key.fold(1)), draws);
}

// The mean in the user's units of draws [N, count, D], which under a warp is not the decoded mean. The
// largest slot of the encoded mean is the likeliest code.
Tensor best_of(const Model& model, const Tensor& draws) {
  Tensor average = mean(by_row(valid_values(model, reshape(draws, {-1, draws.size(2)})), draws.size(1)), 1);
  std::vector<bool> coded(average.size(1));
  for (size_t i = 0; const Feature& feature : model.units.features) coded[i++] = !feature.codes.empty();
  average = where(Tensor::from(coded, {average.size(1)}), valid_values(model, mean(draws, 1)), average);
  return model.units.decode(model.units.encode(average));
}

// The mixture's mean is exact, and a few chains show which way the energy would move it. They are noisy, so
// it goes only part of that way.
Tensor estimate(const Model& model, const Tensor& rows, const Key& key) {
  constexpr int64_t kChains = 4;
  constexpr double kShareOfEnergy = 0.25;
  const GaussianMixture& mixture = model.mixture;
  if (!mixture.defined())
    return best_of(
        model, by_row(model.units.encode(draws_by_energy(model, rows, kDrawsInAMean, key)), kDrawsInAMean));
  const Tensor evidence = evidence_of(model, rows);
  const Tensor responsibilities = mixture.responsibilities(evidence);
  const Tensor starts = draws_from(mixture, evidence, responsibilities, kChains, key.fold(0));
  const Tensor move = mean(by_row(refined(model, evidence, starts, key.fold(1)) - starts, kChains), 1);
  const Tensor centre = mixture.conditional_mean(evidence, responsibilities) + kShareOfEnergy * move;
  const Tensor draws =
      by_row(draws_from(mixture, evidence, responsibilities, kDrawsInAMean, key.fold(2)), kDrawsInAMean);
  return best_of(model, draws - mean(draws, 1, Keep::dims) + unsqueeze(centre, 1));
}

}  // namespace

Tensor impute(const Model& model, const Tensor& rows, const Key& key, const OnProgress& on_progress) {
  return fill_gaps(model, rows, 1, kDrawsInAMean, key, on_progress,
                   [&](const Tensor& some, const Key& own) { return estimate(model, some, own); });
}

Tensor draw_completions(const Model& model, const Tensor& rows, int64_t count, const Key& key,
                        const OnProgress& on_progress) {
  require(count >= 1, "`count` must be at least 1, not {}", count);
  return fill_gaps(model, rows, count, count, key, on_progress, [&](const Tensor& some, const Key& own) {
    if (!model.mixture.defined()) return draws_by_energy(model, some, count, own);
    const Tensor evidence = evidence_of(model, some);
    const Tensor draws =
        draws_from(model.mixture, evidence, model.mixture.responsibilities(evidence), count, own.fold(0));
    return valid_values(model, refined(model, evidence, draws, own.fold(1)));
  });
}

Tensor with_gaps_filled(const Model& model, const Tensor& rows) {
  if (rows.rank() != 2) return rows;
  if (!model.mixture.defined()) return impute(model, rows);
  return fill_gaps(model, rows, 1, 1, Key(0), {}, [&](const Tensor& some, const Key&) {
    const Tensor evidence = evidence_of(model, some);
    const Tensor likeliest = argmax(model.mixture.responsibilities(evidence), 1);
    return valid_values(model, model.mixture.completed(evidence, likeliest, zeros_like(evidence)));
  });
}

Tensor with_gaps_drawn(const Model& model, const Tensor& rows, const Key& key) {
  if (rows.rank() != 2) return rows;
  if (!model.mixture.defined()) return draw_completions(model, rows, 1, key);
  return fill_gaps(model, rows, 1, 1, key, {}, [&](const Tensor& some, const Key& own) {
    const Tensor evidence = evidence_of(model, some);
    return valid_values(
        model, draws_from(model.mixture, evidence, model.mixture.responsibilities(evidence), 1, own));
  });
}

}  // namespace lehr
