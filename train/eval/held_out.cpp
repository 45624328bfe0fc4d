#include <lehr/train/eval/held_out.h>

#include <lehr/autodiff/creation.h>

#include <cmath>

namespace lehr {
namespace {

// This program lives beside the training step's, so it is built for little memory rather than for speed.
constexpr CompileOptions kFrugal{.winograd = false, .reuse_weights = false};

}  // namespace

HeldOutLoss::HeldOutLoss(const Recipe& recipe, Model model, Dataset data, int64_t examples)
    : recipe_(recipe),
      model_(std::move(model)),
      data_(std::move(data)),
      bands_(data_.size() == 0                      ? 0
             : recipe.sigma_min == recipe.sigma_max ? 1
                                                    : kNoiseBands),
      batch_(std::max<int64_t>(1, std::min({examples, data_.size(), ceil_div(recipe.batch, 4)}))),
      batches_(std::min(examples, data_.size()) / batch_),
      compiled_([this](const Tensor& clean, const Tensor& sigma,
                       const Tensor& key) { return loss(clean, sigma, Key(key)); },
                kFrugal) {}

double HeldOutLoss::sigma_at(double position) const {
  if (recipe_.spacing == "linear") return std::lerp(recipe_.sigma_min, recipe_.sigma_max, position);
  return recipe_.sigma_min * std::pow(recipe_.sigma_max / recipe_.sigma_min, position);
}

Tensor HeldOutLoss::loss(const Tensor& clean, const Tensor& sigma, const Key& key) const {
  const Tensor encoded = model_.units.encode(clean);
  return recipe_.loss == "mdsm" ? mdsm_loss(model_.energy, encoded, sigma, key)
                                : recipe_.objective()(model_.energy, encoded, key);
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
      std::vector<double> sigmas;
      for (int64_t i = first; i < first + batch_; ++i)
        sigmas.push_back(sigma_at((band + (static_cast<double>(i) + 0.5) / examples) / bands_));
      const Tensor value = compiled_(data_.rows(first, batch_), tensor(sigmas), Key(band).fold(first).bits());
      losses[band] += value.item() / static_cast<double>(batches_);
    }
  }
  return losses;
}

}  // namespace lehr
