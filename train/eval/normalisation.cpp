#include <lehr/train/eval/normalisation.h>

#include <lehr/autodiff/functions.h>
#include <lehr/train/eval/held_out.h>
#include <lehr/train/eval/samples.h>

#include <cmath>
#include <numbers>

namespace lehr {
namespace {

constexpr int64_t kLevels = 32;
constexpr int64_t kDrawsAtOnce = 2048;

double log_mean_exp(const Tensor& x) { return logsumexp(x).item() - std::log(x.size()); }

// Importance sampling, with the base density as the proposal.
class FromBase {
 public:
  explicit FromBase(const Model& model)
      : base_(model.architecture.base),
        correction_(
            [this, energy = model.confined_energy()](const Tensor& y, const Tensor& sigma) {
              return energy(y, {sigma}) - base_.energy(y, sigma);
            },
            kFrugal) {}
  FromBase(const FromBase&) = delete;
  FromBase& operator=(const FromBase&) = delete;

  Tensor correction(const Tensor& rows, double sigma) const {
    return cast(correction_(rows, scalar(sigma)), DType::f64);
  }

  Tensor correction_of_draws(double sigma, int64_t rounds) const {
    Tensors parts;
    for (int64_t round = 0; round < rounds; ++round)
      parts.push_back(correction(base_.draw(kDrawsAtOnce, sigma, Key(round)), sigma));
    return concat(parts, 0);
  }

  // Nothing if too few draws carry the weight.
  std::optional<double> log_z(double sigma, int64_t rounds) const {
    constexpr double kFewestEffective = 100;
    const Tensor log_weights = -correction_of_draws(sigma, rounds);
    const double effective = std::exp((2 * logsumexp(log_weights) - logsumexp(2 * log_weights)).item());
    return effective >= kFewestEffective ? std::optional(log_mean_exp(log_weights)) : std::nullopt;
  }

 private:
  BaseDensity base_;
  CompiledFunction<Tensor(const Tensor&, const Tensor&)> correction_;
};

// The share of the correction with the best likelihood, less a standard error of that.
double trust_in_correction(const Model& model, const Tensor& rows, double sigma) {
  constexpr int kShares = 20;
  const FromBase sampler(model);
  const Tensor of_rows = sampler.correction(rows, sigma);
  const Tensor of_draws = sampler.correction_of_draws(sigma, 8);
  const double cost = (mean(of_rows) + sqrt(variance(of_rows) / rows.size(0))).item();
  std::pair best(0.0, 0.0);
  for (int i = 1; i <= kShares; ++i) {
    const double share = static_cast<double>(i) / kShares;
    best = std::max(best, {-share * cost - log_mean_exp(-share * of_draws), share});
  }
  return best.second;
}

// The mean of −log p over noisy data is the entropy, which falls with log σ as fast as the noise can be told
// from the data (de Bruijn). A worse denoiser makes it fall less, so the likelihood is never flattered.
class AlongTheNoise {
 public:
  struct Means {
    double energy;
    double entropy_rate;
  };

  AlongTheNoise(const Model& model, Tensor clean)
      : data_(model.architecture),
        clean_(std::move(clean)),
        terms_(
            [energy = model.energy](const Tensor& x, const Tensor& noise, const Tensor& sigma) {
              const auto [value, gradient] = energy.at_noise(sigma).with_gradient(x + sigma * noise);
              const Tensor guess = sigma * gradient;
              return stack({mean(value), mean(sum(guess * (2 * noise - guess), feature_axes(x)))}, 0);
            },
            kFrugal) {}

  // Noise of exactly unit variance, and of both signs, takes most of the error out of them.
  Means at(double sigma) const {
    const Tensor drawn = normal_like(clean_, Key(std::bit_cast<std::uint64_t>(sigma)));
    const Tensor noise = drawn / sqrt(mean(square(drawn)));
    const std::vector<double> sums =
        (terms_(clean_, noise, scalar(sigma)) + terms_(clean_, -noise, scalar(sigma))).values();
    return {sums[0] / 2, sums[1] / 2};
  }

  // Under the strongest noise, the data is taken for a Gaussian.
  double gaussian_entropy(double sigma) const {
    const Tensor variances =
        clean_.rank() == 2 ? variance(clean_, 0) : full(data_.example, data_.deviation * data_.deviation);
    return sum(log(2 * std::numbers::pi * std::numbers::e * (cast(variances, DType::f64) + sigma * sigma)))
               .item() /
           2;
  }

 private:
  Architecture data_;
  Tensor clean_;
  CompiledFunction<Tensor(const Tensor&, const Tensor&, const Tensor&)> terms_;
};

// From the strongest level down, by importance sampling where that is reliable and otherwise by a step of
// integration from the level above.
std::vector<double> log_z_of(const Model& model, const NoiseRange& range, const Dataset& data) {
  const std::vector<double> levels = range.levels(kLevels);
  std::optional<FromBase> sampler;
  if (model.architecture.base.defined()) sampler.emplace(model);
  const int64_t count = data.is_images() ? 1 + (1 << 15) / data.example().product() : 2048;
  const AlongTheNoise noisy(model, encoded_examples(model, data, count));
  std::vector<double> log_z(kLevels);
  std::optional<AlongTheNoise::Means> above;
  for (int64_t i = kLevels - 1; i >= 0; --i) {
    if (const std::optional<double> sampled =
            sampler ? sampler->log_z(levels[i], i == 0 ? 16 : 1) : std::nullopt) {
      log_z[i] = *sampled;
      above.reset();
      continue;
    }
    const AlongTheNoise::Means here = noisy.at(levels[i]);
    if (i == kLevels - 1) {
      log_z[i] = noisy.gaussian_entropy(levels[i]) - here.energy;
    } else {
      if (!above) above = noisy.at(levels[i + 1]);
      const double fall = std::log(levels[i + 1] / levels[i]) * (above->entropy_rate + here.entropy_rate) / 2;
      log_z[i] = (above->energy + log_z[i + 1] - fall) - here.energy;
    }
    above = here;
  }
  return log_z;
}

}  // namespace

Model normalised(Model model, const Dataset& training, const std::optional<Dataset>& validation) {
  constexpr int64_t kFewestToValidate = 20;
  constexpr int64_t kTooManyToMemorise = 5000;
  const auto* const meaning = std::get_if<NoiseConditioned>(&model.parametrization);
  if (meaning == nullptr || !meaning->log_z) return model;
  const NoiseRange range = meaning->noise;
  const bool validates = validation && validation->size() >= kFewestToValidate;
  const Dataset& data = validates ? *validation : training;

  BaseDensity& base = model.architecture.base;
  if (base.defined()) {
    const Tensor rows = encoded_examples(model, data, std::min<int64_t>(data.size(), kDrawsAtOnce));
    base.trust = validates || training.size() >= kTooManyToMemorise
                     ? trust_in_correction(model, rows, range.lowest)
                     : 0;
    model = model.with_weights(model.parameters.values());
  }
  const bool is_the_base = base.defined() && base.trust == 0 && is_in_zoo(model.architecture.name);
  model.parametrization =
      NoiseConditioned{range, is_the_base ? std::vector{0.0} : log_z_of(model, range, data)};
  return model;
}

}  // namespace lehr
