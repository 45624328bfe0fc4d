#include <lehr/train/apply/detector.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/denoise.h>
#include <lehr/models/inference/impute.h>
#include <lehr/models/inference/outliers.h>
#include <lehr/train/apply/isolation.h>
#include <lehr/train/apply/piecewise.h>

#include <cmath>
#include <numeric>

namespace lehr {
namespace {

constexpr double kWeakNoise = 0.01;

// A score in units of how far the ordinary examples' ninth decile lies above their median.
Function standardised(const Function& score, const Tensor& ordinary, bool contaminated = false) {
  std::vector<double> usual = score(ordinary).values();
  std::ranges::sort(usual);
  const double median = usual[usual.size() / 2];
  double unit = usual[usual.size() * 9 / 10] - median;
  // Most rows of a discrete table may tie. The top percentile then sets the unit, unless it is outliers.
  if (!contaminated || unit == 0) unit = std::max(unit, (usual[usual.size() * 99 / 100] - median) / 10);
  return [=](const Tensor& x) { return (score(x) - median) / (unit > 0 ? unit : 1); };
}

// The root makes it grow as a distance does.
Function energy_as_distance(const Model& model, double sigma, const Tensor& ordinary) {
  const Function energy = compile([&model, level = training_noise(model.parametrization).clamp(sigma)](
                                      const Tensor& x) { return model(x, {scalar(level)}); });
  return [energy, least = min(energy(ordinary)).item()](const Tensor& x) {
    return sqrt(relu(energy(x) - least));
  };
}

// 1 where a column that was never negative is, or one of whole numbers has a fraction.
Tensor impossible_cells(const Units& units, const Tensor& rows) {
  if (units.features.empty()) return zeros_like(rows);
  std::vector<double> is_positive;
  std::vector<double> is_whole;
  for (const Feature& feature : units.features) {
    is_positive.push_back(feature.bounds.low >= 0 ? 1 : 0);
    is_whole.push_back(feature.kind == ColumnKind::whole ? 1 : 0);
  }
  return maximum(tensor(is_positive) * (rows < 0), tensor(is_whole) * (floor(rows) < rows));
}

Function table_score(const Model& model, const Tensor& all, const Tensor& some, bool contaminated) {
  // Strong noise hides the small modes that a model makes of the outliers in its own training data.
  using WeightAtLevel = std::map<double, double>;
  const WeightAtLevel weights =
      contaminated ? WeightAtLevel{{0.1, 0.25}, {1, 1}, {3, 1}} : WeightAtLevel{{0.1, 0.15}, {1, 0.25}};
  const auto isolation = std::make_shared<Isolation>(model.units, all, contaminated);
  std::vector<std::pair<double, Function>> terms = {
      {1, standardised([isolation](const Tensor& x) { return Tensor::from((*isolation)(x), {x.size(0)}); },
                       some, contaminated)}};
  for (const auto& [sigma, weight] : weights)
    terms.emplace_back(weight, standardised(energy_as_distance(model, sigma, some), some, contaminated));
  // Only weak noise shows a broken relation between columns. It is too erratic to count for rows that are
  // near.
  constexpr double kClearlyOff = 4;
  const Function off = standardised(energy_as_distance(model, kWeakNoise, some), some, contaminated);
  terms.emplace_back(1, [off](const Tensor& x) { return relu(off(x) - kClearlyOff); });
  return [terms, &model](const Tensor& x) {
    constexpr double kImpossible = 20;
    Tensor total = kImpossible * max(impossible_cells(model.units, x), 1);
    for (const auto& [weight, term] : terms) total = total + weight * term(x);
    return total;
  };
}

// A model finds any plain image easy, so plainness has to count by itself once it is well past the data's.
Function image_score(const Model& model, const Tensor& some) {
  constexpr double kAllowance = 2.5;
  const Function own = compile(outlier_score(model));
  Function strange = standardised([own](const Tensor& x) { return log(own(x) + 1e-20); }, some);
  if (!has_roughness(some)) return strange;
  const auto lack_of = [&](const Function& amount) {
    return standardised(compile([amount](const Tensor& x) { return -log(amount(x) + 1e-6); }), some);
  };
  const Function no_detail = lack_of([](const Tensor& x) { return mean(roughness(x), feature_axes(x)); });
  const Function no_contrast =
      lack_of([](const Tensor& x) { return mean(variance(mean_pool2d(x, 4), {1, 2}), 1); });
  return [=](const Tensor& x) {
    return maximum(strange(x), maximum(no_detail(x), no_contrast(x)) - kAllowance);
  };
}

// The square of how far denoising would move each encoded value, over the level, for weak to strong noise.
Function displacement(const Model& model) {
  return compile([&model, energy = model.confined_energy()](const Tensor& x) {
    constexpr double kImpossible = 100;
    const Tensor encoded = model.units.encode(x);
    Tensor total = kImpossible * model.units.to_slots(impossible_cells(model.units, x));
    for (const double level : {kWeakNoise, 0.5, 3.0}) {
      const double sigma = training_noise(model.parametrization).clamp(level);
      total = total + square((sigma > 0 ? sigma : 1) * energy.at_noise(sigma).gradient(encoded));
    }
    return total;
  });
}

// Up to three features, each with a fair part of the worst one's displacement.
std::vector<int64_t> most_to_blame(std::span<const float> of_slots,
                                   const std::vector<int64_t>& feature_of_slot) {
  constexpr size_t kMost = 3;
  std::vector<double> shares(feature_of_slot.empty() ? of_slots.size() : feature_of_slot.back() + 1);
  for (size_t slot = 0; slot < of_slots.size(); ++slot)
    shares[feature_of_slot.empty() ? slot : feature_of_slot[slot]] += of_slots[slot];
  std::vector<int64_t> features;
  for (const double worst = std::ranges::max(shares); features.size() < kMost;) {
    const auto next = std::ranges::max_element(shares);
    if (!(*next > 0.3 * worst)) break;
    features.push_back(next - shares.begin());
    *next = 0;
  }
  return features;
}

}  // namespace

Outliers detect_outliers(const Model& model, const Ordinary& ordinary, const Dataset& data,
                         const std::string& name) {
  constexpr int64_t kMostCompared = 2000;
  const Tensor all = with_gaps_filled(model, ordinary.examples);
  const Tensor some = slice(all, 0, 0, std::min(all.size(0), kMostCompared));
  const Function score = !name.empty()      ? compile(outlier_score(model, name))
                         : data.is_images() ? image_score(model, some)
                                            : table_score(model, all, some, ordinary.came_from(data));
  const Function moves = data.is_images() ? nullptr : displacement(model);
  const std::vector<int64_t> feature_of_slot = model.units.column_of_slot();

  Outliers found{std::vector<float>(data.size())};
  const auto compute = [&](const Tensor& batch, const auto&) {
    const Tensor filled = with_gaps_filled(model, batch);
    if (!moves) return Tensors{score(filled)};
    return Tensors{score(filled), where(model.units.to_slots(batch == batch), moves(filled), 0)};
  };
  const auto note = [&](Pieces& pieces, int64_t, const auto& results) {
    found.scores[pieces.index()] += results[0][0] / static_cast<float>(pieces.count());
    if (moves) found.blame.push_back(most_to_blame(results[1], feature_of_slot));
  };
  Piecewise{.job = "scoring", .compute = compute, .on_piece = note}.run(data);

  std::vector<float> usual = score(some).values<float>();
  std::ranges::sort(usual);
  for (const float own : found.scores) {
    const auto as_high = usual.end() - std::ranges::lower_bound(usual, own);
    found.p_values.push_back(static_cast<float>(as_high + 1) / static_cast<float>(usual.size() + 1));
  }
  return found;
}

}  // namespace lehr
