#include <lehr/train/eval/held_out.h>

#include <lehr/autodiff/creation.h>
#include <lehr/train/apply/gaps.h>

namespace lehr {
namespace {

const ObjectiveKind& measure_for(const Recipe& recipe, const Model& model) {
  const ObjectiveKind& kind = find_objective(recipe.loss);
  const Parameters state(Key(0));
  kind.build(recipe.objective_settings(model), state);
  return state.names().empty() ? kind : find_objective(kind.validation);
}

int bands_for(const Recipe& recipe, const Model& model, const Dataset& data) {
  const bool noiseless = density_noise(model.parametrization) == 0;
  if (data.size() == 0 || (noiseless && !find_energy(recipe.model).traits(model.architecture).smooth))
    return 0;
  return noiseless || recipe.sigma_min == recipe.sigma_max ? 1 : kNoiseBands;
}

}  // namespace

HeldOutLoss::HeldOutLoss(const Recipe& recipe, Model model, const Dataset& data, int64_t examples)
    : kind_(measure_for(recipe, model)),
      settings_(recipe.objective_settings(model)),
      model_(std::move(model)),
      data_(with_gaps_drawn(model_, data, Key(kNoiseBands))),
      bands_(bands_for(recipe, model_, data_)),
      batch_(std::max<int64_t>(1, std::min({examples, data_.size(), ceil_div(recipe.batch, 4)}))),
      batches_(std::min(examples, data_.size()) / batch_),
      compiled_([this](const Tensor& clean, const Tensor& position,
                       const Tensor& key) { return loss(clean, position, Key(key)); },
                kFrugal) {}

double HeldOutLoss::sigma_at(double position) const {
  return settings_.levels.at(scalar(position, DType::f64)).item();
}

Tensor HeldOutLoss::loss(const Tensor& clean, const Tensor& position, const Key& key) const {
  ObjectiveSettings settings = settings_;
  settings.levels.given = settings.levels.at(position);
  return kind_.build(settings, Parameters(key))(model_.energy, model_.units.encode(clean, key.fold(-1)), key);
}

std::vector<std::string> HeldOutLoss::band_names() const {
  if (bands_ == 1) return {"held_out"};
  std::vector<std::string> names;
  names.reserve(bands_);
  for (int band = 0; band < bands_; ++band)
    names.push_back(fmt::format("held_out_{:.3g}_to_{:.3g}", sigma_at(1.0 * band / bands_),
                                sigma_at((band + 1.0) / bands_)));
  return names;
}

std::vector<double> HeldOutLoss::measure(const NamedTensors& weights) const {
  const Parameters& parameters = model_.parameters;
  for (size_t i = 0; i < parameters.names().size(); ++i)
    parameters.variables()[i].assign(weights.at(parameters.names()[i]));

  const auto examples = static_cast<double>(batches_ * batch_);
  std::vector<double> losses(bands_);
  for (int band = 0; band < bands_; ++band) {
    for (int64_t first = 0; first < batches_ * batch_; first += batch_) {
      std::vector<double> positions;
      for (int64_t i = first; i < first + batch_; ++i)
        positions.push_back((band + (static_cast<double>(i) + 0.5) / examples) / bands_);
      const Tensor value =
          compiled_(data_.rows(first, batch_), tensor(positions), Key(band).fold(first).bits());
      losses[band] += value.item() / static_cast<double>(batches_);
    }
  }
  return losses;
}

}  // namespace lehr
