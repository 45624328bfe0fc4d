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
  const double knots_in_a_unit =
      lowest < highest ? static_cast<double>(count - 1) / std::log(highest / lowest) : 0;
  const Tensor position = knots_in_a_unit * log(clamp(reshape(sigma, {-1, 1})) / lowest);
  return relu(1 - abs(position - arange(count, sigma.dtype())));
}

Parametrization parametrization_of(Teaches kind, const NoiseRange& noise) {
  if (kind == Teaches::density) return Density{};
  if (kind == Teaches::each_level) return NoiseConditioned{noise};
  // At σ₀ alone, the two kinds say the same.
  if (kind == Teaches::one_level || noise == NoiseRange{kSigma0, kSigma0}) return SingleScale{noise.lowest};
  return Multiscale{noise};
}

double blind_level(std::vector<double> levels, int64_t columns) {
  // A level shows if it adds three standard deviations to a row's mean square.
  const double shown =
      std::max(std::ranges::min(levels), std::sqrt(3 * std::sqrt(2 / static_cast<double>(columns))));
  std::erase_if(levels, [&](double sigma) { return sigma > shown; });
  double precision = 0;
  for (const double sigma : levels) precision += 1 / (sigma * sigma);
  return std::sqrt(static_cast<double>(levels.size()) / precision);
}

NoiseRange training_noise(const Parametrization& meaning) {
  return match<NoiseRange>(
      meaning, [](const Density&) { return NoiseRange{}; },
      [](const SingleScale& single) { return NoiseRange{single.sigma, single.sigma}; },
      [](const auto& ranged) { return ranged.noise; });
}

NoiseRange resolved_noise(const Parametrization& meaning) {
  const auto* const multiscale = std::get_if<Multiscale>(&meaning);
  if (multiscale == nullptr) return training_noise(meaning);
  return {multiscale->noise.clamp(multiscale->blind_below), multiscale->noise.highest};
}

double density_noise(const Parametrization& meaning) { return resolved_noise(meaning).clamp(kSigma0); }

Energy negative_log_density(const Parametrization& meaning, const Energy& trained) {
  const double sigma = density_noise(meaning);
  return match<Energy>(
      meaning, [&](const Multiscale&) { return std::pow(kSigma0 / sigma, 2) * trained; },
      [&](const NoiseConditioned&) { return trained.at_noise(sigma); }, [&](const auto&) { return trained; });
}

std::optional<Energy> noise_conditioned(const Parametrization& meaning, const Energy& trained) {
  if (const auto [lowest, highest] = training_noise(meaning); lowest == highest) return std::nullopt;
  return match<Energy>(
      meaning,
      [&](const Multiscale& multiscale) -> Energy {
        return [=](const Tensor& x, const Condition& given) {
          return square(kSigma0 / maximum(reshape(given.sigma_like(x), {-1}), multiscale.blind_below)) *
                 trained(x, given);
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
        // Noise that is weaker than the energy takes it for needs less of the jump.
        const double assumed = resolved_noise(multiscale).lowest;
        return kSigma0 * kSigma0 * where(level > 0, minimum(square(level / assumed), 1), 1);
      },
      [&](const auto&) { return square(level); });
}

std::optional<double> blind_jump(const Parametrization& meaning) {
  if (std::holds_alternative<NoiseConditioned>(meaning)) return std::nullopt;
  return std::pow(density_noise(meaning), 2);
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
