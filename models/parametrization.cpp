#include <lehr/models/parametrization.h>

#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

template <class Result, class... Cases>
Result match(const Parametrization& meaning, Cases... cases) {
  return std::visit<Result>(Overloaded<Cases...>{cases...}, meaning);
}

// Between the measured levels, log gain is linear in log σ.
Tensor gain_at(const Multiscale& multiscale, const Tensor& sigma) {
  const auto& [noise, gains] = multiscale;
  if (gains.empty()) return square(kSigma0 / sigma);
  const Tensor weights = noise.interpolation(sigma, std::ssize(gains));
  return reshape(exp(sum(weights * log(tensor(gains, sigma.dtype())), 1)), sigma.shape());
}

double gain_at(const Multiscale& multiscale, double sigma) {
  return gain_at(multiscale, scalar(sigma, DType::f64)).item();
}

}  // namespace

Tensor NoiseRange::clamp(const Tensor& sigma) const { return lehr::clamp(sigma, lowest, highest); }

std::vector<double> NoiseRange::levels(int64_t count) const {
  std::vector<double> sigmas;
  for (int64_t i = 0; i < count; ++i) {
    const double position = static_cast<double>(i) / static_cast<double>(std::max<int64_t>(1, count - 1));
    sigmas.push_back(lowest * std::pow(highest / lowest, position));
  }
  return sigmas;
}

Tensor NoiseRange::interpolation(const Tensor& sigma, int64_t count) const {
  const double knots_in_unit =
      lowest < highest ? static_cast<double>(count - 1) / std::log(highest / lowest) : 0;
  const Tensor position = knots_in_unit * log(clamp(reshape(sigma, {-1, 1})) / lowest);
  return relu(1 - abs(position - arange(count, sigma.dtype())));
}

Parametrization parametrization_of(Teaches kind, const NoiseRange& noise) {
  if (kind == Teaches::density) return Density{};
  if (kind == Teaches::each_level) return NoiseConditioned{noise};
  // At σ₀ alone, the two kinds say the same.
  if (kind == Teaches::one_level || noise == NoiseRange{kSigma0, kSigma0}) return SingleScale{noise.lowest};
  return Multiscale{noise};
}

// The optimum for unit Gaussian data is σ₀²∇E = y·τ²/(1 + τ²), where 1/τ² is the mean of 1/σ².
std::vector<double> gains_of_short_rows(const NoiseRange& noise) {
  constexpr int64_t kCount = 32;
  std::vector<double> gains = noise.levels(kCount);
  double precision = 0;
  for (const double sigma : gains) precision += 1 / (sigma * sigma) / kCount;
  for (double& gain : gains) gain = kSigma0 * kSigma0 * (1 + precision) / (1 + gain * gain);
  return gains;
}

NoiseRange training_noise(const Parametrization& meaning) {
  return match<NoiseRange>(
      meaning, [](const Density&) { return NoiseRange{}; },
      [](const SingleScale& single) { return NoiseRange{single.sigma, single.sigma}; },
      [](const auto& ranged) { return ranged.noise; });
}

double density_noise(const Parametrization& meaning) { return training_noise(meaning).clamp(kSigma0); }

Energy negative_log_density(const Parametrization& meaning, const Energy& trained) {
  const double sigma = density_noise(meaning);
  return match<Energy>(
      meaning, [&](const Multiscale& multiscale) { return gain_at(multiscale, sigma) * trained; },
      [&](const NoiseConditioned&) { return trained.at_noise(sigma); }, [&](const auto&) { return trained; });
}

std::optional<Energy> noise_conditioned(const Parametrization& meaning, const Energy& trained) {
  if (const auto [lowest, highest] = training_noise(meaning); lowest == highest) return std::nullopt;
  return match<Energy>(
      meaning,
      [&](const Multiscale& multiscale) -> Energy {
        return [=](const Tensor& x, const Condition& given) {
          return gain_at(multiscale, reshape(given.sigma_like(x), {-1})) * trained(x, given);
        };
      },
      [&](const auto&) { return trained; });
}

std::optional<double> assumed_noise(const Parametrization& meaning) {
  return match<std::optional<double>>(
      meaning,
      [](const Density&) -> double {
        fail("this model was trained without noise, so it cannot denoise: train one with mdsm, dsm or ncdsm");
      },
      [](const SingleScale& single) { return single.sigma; }, [](const Multiscale&) { return 0.0; },
      [](const NoiseConditioned&) { return std::nullopt; });
}

Tensor denoising_step(const Parametrization& meaning, const Tensor& level) {
  return match<Tensor>(
      meaning,
      [&](const Multiscale& multiscale) {
        const Tensor sigma = multiscale.noise.clamp(level);
        return where(level > 0, square(sigma) * gain_at(multiscale, sigma), kSigma0 * kSigma0);
      },
      [&](const auto&) { return square(level); });
}

std::optional<double> blind_jump(const Parametrization& meaning) {
  const double sigma = density_noise(meaning);
  return match<std::optional<double>>(
      meaning, [&](const Multiscale& multiscale) { return kSigma0 * kSigma0 / gain_at(multiscale, sigma); },
      [](const NoiseConditioned&) { return std::nullopt; }, [&](const auto&) { return sigma * sigma; });
}

bool is_log_density(const Parametrization& meaning) {
  return std::holds_alternative<Density>(meaning) || std::holds_alternative<NoiseConditioned>(meaning);
}

std::optional<double> measured_log_z(const Parametrization& meaning, double sigma) {
  const auto* const conditioned = std::get_if<NoiseConditioned>(&meaning);
  if (conditioned == nullptr || !conditioned->log_z) return std::nullopt;
  const Tensor known = tensor(*conditioned->log_z, DType::f64);
  return sum(conditioned->noise.interpolation(scalar(sigma, DType::f64), known.size()) * known).item();
}

void check_takes_level(const Parametrization& meaning) {
  require(std::holds_alternative<NoiseConditioned>(meaning),
          "`sigma` is for noise-conditioned models, which this one is not");
}

}  // namespace lehr
