#include <lehr/models/gaps/em.h>
#include <support/known_models.h>

#include <numbers>

namespace lehr::testing {
namespace {

constexpr double kGap = std::numeric_limits<double>::quiet_NaN();

double log_normal(double x, double mean, double variance) {
  return -(std::pow(x - mean, 2) / variance + std::log(2 * std::numbers::pi * variance)) / 2;
}

// The density of correlated_gaussian. Given a, b has mean −1 + 0.6(a − 1) and variance 0.64.
GaussianMixture correlated() {
  return {tensor({1}), tensor({1, -1}, {1, 2}), tensor({1, 0.6, 0.6, 1}, {1, 2, 2})};
}

Tensor with_gaps(const Tensor& rows, double share) {
  return where(uniform(rows.shape(), Key(9)) < share, kGap, rows);
}

Tensor mean_given(const GaussianMixture& mixture, const Tensor& rows) {
  return mixture.conditional_mean(rows, mixture.responsibilities(rows));
}

TEST_CASE("a Gaussian's marginals and conditionals are exact") {
  const Tensor rows = tensor({3, kGap, kGap, kGap, 3, 1}, {3, 2});
  const double given = log_normal(1, 0.2, 0.64);
  CHECK_CLOSE(mean_given(correlated(), rows), tensor({3, 0.2, 1, -1, 3, 1}, {3, 2}), 1e-6);
  CHECK_CLOSE(correlated().log_marginal(rows),
              tensor({log_normal(3, 1, 1), 0, log_normal(3, 1, 1) + given}, DType::f64), 1e-6);
}

TEST_CASE("draws of several hidden values have the Schur complement as their covariance") {
  constexpr int64_t kCount = 20'000;
  const GaussianMixture mixture(tensor({1}), zeros({1, 3}), tensor({2, 1, 1, 1, 2, 0, 1, 0, 3}, {1, 3, 3}));
  const Tensor draws = mixture.completed(broadcast_to(tensor({kGap, 2, kGap}), {kCount, 3}),
                                         zeros({kCount}, DType::i64), normal({kCount, 3}, Key(0)));
  check_within_error(mean(draws, 0), tensor({1, 2, 0}), std::sqrt(3), kCount);
  check_within_error(covariance_of(draws), tensor({1.5, 0, 1, 0, 0, 0, 1, 0, 3}, {3, 3}), 4.3, kCount);
}

TEST_CASE("EM finds a covariance from rows of which few are complete") {
  const Tensor root = tensor({1, 0.8, 0, 0, 0.6, -0.6, 0, 0, 0.8}, {3, 3});
  const GaussianMixture mixture =
      fit_mixture(with_gaps(matmul(normal({8000, 3}, Key(0)), root), 0.4), Key(1));
  CHECK(sum(mixture.weights()).item() == near(1, 1e-5));
  check_within_error(slice(mixture.covariances(), 0, 0, 1), matmul(transpose(root), root), 1.5, 4000);
}

TEST_CASE("the mixture follows a curve that one Gaussian cannot") {
  const Tensor a = normal({2000, 1}, Key(0));
  const GaussianMixture mixture = fit_mixture(with_gaps(concat({a, square(a) - 1}, 1), 0.2), Key(1));
  const Tensor found = mean_given(mixture, tensor({-1.5, kGap, 0, kGap, 1.5, kGap}, {3, 2}));
  CHECK(max(abs(slice(found, 1, 1, 2) - tensor({1.25, -1, 1.25}, {3, 1}))).item() < 0.4);
}

TEST_CASE("one row, an empty column and a very wide table all have a mixture") {
  const Tensor lone = tensor({0.5, kGap}, {1, 2});
  CHECK_CLOSE(mean_given(fit_mixture(lone, Key(0)), lone), tensor({0.5, 0}, {1, 2}), 1e-6);

  // Neighbouring columns are equal, and the last block is narrower than the others.
  const Tensor wide = reshape(broadcast_to(normal({400, 65, 1}, Key(1)), {400, 65, 4}), {400, 260});
  const Tensor gappy = with_gaps(wide, 0.02);
  const GaussianMixture mixture = fit_mixture(gappy, Key(0));
  CHECK(mixture.covariances().size(2) == 87);
  CHECK(mean(square(mean_given(mixture, gappy) - wide)).item() / 0.02 < 0.1);
}

TEST_CASE("impute gives a Gaussian's conditional mean, and completions have its variance") {
  constexpr int64_t kCount = 2000;
  const Tensor row = tensor({3, kGap}, {1, 2});
  Model model = correlated_gaussian(true);
  for (const bool has_mixture : {false, true}) {
    INFO("has a mixture: ", has_mixture);
    if (has_mixture) model.mixture = correlated();
    const double tolerance = has_mixture ? 0.06 : 0.25;
    const Tensor estimates = impute(model, broadcast_to(row, {16, 2}));
    CHECK(max(abs(mean(estimates, 0) - tensor({3, 0.2}))).item() < tolerance);
    const Tensor draws = draw_completions(model, row, kCount, Key(1));
    CHECK(max(abs(mean(draws, 0) - tensor({3, 0.2}))).item() < tolerance);
    CHECK(max(abs(variance(draws, 0) - tensor({0, 0.64}))).item() < tolerance);
  }
}

TEST_CASE("the estimate is the mean of two clusters, but a row is scored in the likelier one") {
  Model model = unequal_mixture(false);
  model.mixture = {tensor({0.2, 0.8}), tensor({-2, 2}, {2, 1}), full({2, 1, 1}, 0.09)};
  const Tensor rows = tensor({kGap, -7}, {2, 1});
  CHECK_CLOSE(impute(model, rows), tensor({1.2, -7}, {2, 1}), 1e-5);
  CHECK_CLOSE(with_gaps_filled(model, rows), tensor({2, -7}, {2, 1}), 1e-5);
  const Tensor draws = with_gaps_drawn(model, full({4000, 1}, kGap), Key(0));
  check_within_error(mean(cast(draws < 0, DType::f32)), scalar(0.2), 0.4, 4000);
}

TEST_CASE("under a warp the mean is taken in the user's units") {
  Model model = unequal_mixture(false);
  model.units.features = {{.warp = {.width = 1}}};
  model.mixture = {tensor({1}), full({1, 1}, 2), full({1, 1, 1}, 0.49)};
  // E[sinh z] = sinh(μ)·exp(σ²/2), which is 28% above sinh(μ).
  CHECK(mean(impute(model, full({200, 1}, kGap))).item() == near(std::sinh(2) * std::exp(0.245), 0.03));
}

TEST_CASE("a model file keeps the mixture, and a damaged one is refused") {
  const TempFolder folder;
  Model model = correlated_gaussian(true);
  model.mixture = correlated();
  save_model(folder / "model.safetensors", model);
  CHECK(load_model(folder / "model.safetensors").mixture.covariances().values() ==
        correlated().covariances().values());

  const auto check_damage = [&](const Tensor& covariances, const char* message) {
    TensorFile file = read_safetensors(folder / "model.safetensors");
    file.tensors.at("gaps.covariances") = covariances;
    write_safetensors(folder / "damaged.safetensors", file);
    CHECK_REFUSED(load_model(folder / "damaged.safetensors"), message);
  };
  check_damage(tensor({1, 2, 2, 1}, {1, 2, 2}), "not positive definite");
  check_damage(ones({1, 3, 3}), "a mixture cannot have");
}

}  // namespace
}  // namespace lehr::testing
