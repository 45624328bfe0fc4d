#include <support/known_models.h>

namespace lehr::testing {
namespace {

constexpr int64_t kChains = 4000;

// The optimum of dsm at level σ, for Gaussian data with these variances.
Model smoothed_gaussian(const std::vector<double>& variances, double sigma) {
  const auto columns = std::ssize(variances);
  Model model({.name = "gaussian", .example = {columns}, .width = 1},
              Parameters({{"mean", zeros({columns})},
                          {"log_variance", log(tensor(variances) + sigma * sigma)},
                          {"mirrors", slice(eye(columns), 0, 0, 1)}}));
  model.parametrization = SingleScale{sigma};
  return model;
}

Model trained(const Recipe& recipe, const Tensor& data) {
  Trainer trainer(recipe, Dataset(data));
  while (trainer.steps_done() < recipe.steps) trainer.step();
  return trainer.model();
}

TEST_CASE("a single-scale model's samples have the data's variance, and none where the data has none") {
  for (const double sigma : {0.3, 0.9}) {
    const std::vector<double> found =
        variance(sample(smoothed_gaussian({1, 1, 0}, sigma), kChains, Key(0), 100), 0).values();
    CHECK(found[0] == near(1, 0.1));
    CHECK(found[1] == near(1, 0.1));
    CHECK(found[2] < 1e-6);
  }
}

TEST_CASE("a product of single-scale models has its closed form, in either order") {
  const Model a = smoothed_gaussian({1}, 0.3);
  const Model b = smoothed_gaussian({1}, 0.9);
  const auto draw = [](const Target& target) {
    return draw_samples(target, kChains, Key(1), {"hmc", 100}).values;
  };
  const Tensor samples = draw({{{a}, {b}}, ""});
  CHECK(samples.values() == draw({{{b}, {a}}, ""}).values());
  // Precisions add, for the smoothed densities and for their noise.
  CHECK(variance(samples).item() == near(1 / (1 / 1.09 + 1 / 1.81) - 1 / (1 / 0.09 + 1 / 0.81), 0.08));
}

TEST_CASE("models of different kinds are multiplied on one scale") {
  const Target target({{correlated_gaussian(true)}, {correlated_gaussian(false)}}, "");
  const Tensor samples = draw_samples(target, kChains, Key(2), {.steps = 100}).values;
  check_within_error(covariance_of(samples), tensor({0.5, 0.3, 0.3, 0.5}, {2, 2}), 0.75, kChains);
}

TEST_CASE("a multiscale model of short rows is sampled with the data's variance") {
  for (const int64_t columns : {1, 6}) {
    const Model model =
        trained({.model = "mlp", .width = 64, .sigma_max = 1.5, .steps = 3000, .batch = 128, .lr = 0.003},
                normal({4000, columns}, Key(3)));
    for (const char* sampler : {"", "noise-langevin"}) {
      INFO(columns, " columns by ", std::string(sampler));
      CHECK(std::sqrt(variance(draw_samples(model, 1000, Key(4), {sampler}).values).item()) == near(1, 0.1));
    }
    CHECK_REFUSED(resolved(model, {"heun"}), "cannot see in a row");
    const Tensor clean = normal({4000, columns}, Key(5));
    const Tensor noisy = clean + 0.05 * normal_like(clean, Key(6));
    const auto error = [&](std::optional<double> told) {
      return mean(square(denoise(model, noisy, told) - clean)).item();
    };
    CHECK(error(0.05) < 0.8 * error(std::nullopt));
  }
}

TEST_CASE("the level that a multiscale model is blind below is saved, and worked out for an older table") {
  const TempFolder folder;
  Model model({"mlp", {2}, 4}, Parameters(Key(0)));
  model.parametrization = Multiscale{{0.1, 1}, 0.2};
  save_model(folder / "m", model);
  const Tensor x = normal({3, 2}, Key(1));
  CHECK_CLOSE(noise_conditioned(load_model(folder / "m")).at_noise(0.5)(x), model.energy(x) / 25, 1e-5);
  CHECK_CLOSE(negative_log_density(load_model(folder / "m"))(x), model.energy(x) / 4, 1e-5);
  const Model older = load_model(Path(LEHR_FIXTURES) / "version-1/model.safetensors");
  CHECK(density_noise(older.parametrization) == near(std::sqrt(2 * std::log(10) / 99), 0.02));
  CHECK_REFUSED(noise_conditioned(smoothed_gaussian({1}, 0.3)), "not trained over a range of noise");
}

TEST_CASE("any energy is unchanged near its data, and rises along every ray far from it") {
  const TempFolder folder;
  const Tensor rows = normal({200, 3}, Key(5));
  for (int64_t seed = 0; const char* loss : {"pcd", "ssm-vr", "mdsm", "ncdsm"}) {
    INFO(std::string(loss));
    save_model(folder / "m",
               trained({.model = "mlp", .loss = loss, .steps = 20, .lr = 0.1, .seed = seed++}, rows));
    const Model model = load_model(folder / "m");
    CHECK(model(rows).values() == model.energy.at_noise(kSigma0)(model.units.encode(rows)).values());
    const Tensor rays = sign(normal({50, 3}, Key(6))) * (1 + uniform({50, 3}, Key(7)));
    CHECK(min(model(1000 * rays) - model(30 * rays)).item() > 1000);
  }
}

}  // namespace
}  // namespace lehr::testing
