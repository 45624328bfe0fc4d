#include <support/testing.h>

namespace lehr::testing {
namespace {

constexpr int64_t kBatch = 512;
constexpr int64_t kSteps = 3000;
// The last steps' average sees about a thousand batches, and a second moment varies by √2 of itself. An
// objective's own noise adds to that, and the weights of mdsm multiply it.
const double kError = 4 * 2.5 * std::sqrt(2.0 / (1000 * kBatch));

Tensor gaussian_data(const Key& key) {
  return matmul(normal({kBatch, 2}, key), tensor({1, 0.6, 0, 0.6}, {2, 2}));
}

Parameters fitted(const Parameters& parameters, const Energy& energy, const Objective& objective) {
  const Adam adam(parameters);
  const Generator generator(1);
  const CosineSchedule schedule{.peak = 0.05, .steps = kSteps};
  const auto step = compile([&] {
    const auto loss = [&] { return objective(energy, gaussian_data(generator.next()), generator.next()); };
    adam.update(value_and_grad(loss, parameters.variables()), schedule(adam.steps()));
  });
  for (int64_t i = 0; i < kSteps; ++i) step();
  return Parameters(adam.averaged_weights());
}

// Fits E(x) = x·P·x / 2 to Gaussian data of covariance [[1, 0.6], [0.6, 0.72]], and returns P.
Tensor fitted_precision(const Objective& objective, double scale = 1) {
  const Parameters parameters(Key(0));
  const Variable matrix = parameters.add("precision", eye(2));
  const Energy energy = [&](const Tensor& x) { return scale * sum(matmul(x, matrix) * x, 1) / 2; };
  return scale * fitted(parameters, energy, objective).add("precision", eye(2));
}

Tensor smoothed_precision(double variance) {
  const double a = 1 + variance;
  const double d = 0.72 + variance;
  return tensor({d, -0.6, -0.6, a}, {2, 2}) / (a * d - 0.36);
}

TEST_CASE("dsm learns the precision of the data smoothed by its noise") {
  CHECK_CLOSE(fitted_precision(dsm(0.5)), smoothed_precision(0.25), kError);
}

TEST_CASE("mdsm learns its known optimum, for either spacing") {
  const Tensor position = linspace(0, 1, kBatch);
  for (const Spacing spacing : {Spacing::geometric, Spacing::linear}) {
    const Tensor sigma = spacing == Spacing::linear ? 0.3 + 1.7 * position : 0.3 * pow(2 / 0.3, position);
    const double tau_squared = 1 / mean(1 / square(sigma)).item();
    CHECK_CLOSE(fitted_precision(mdsm(0.3, 2, spacing), 30),
                tau_squared / (kSigma0 * kSigma0) * smoothed_precision(tau_squared), kError);
  }
}

TEST_CASE("score matching, exact and sliced, and contrastive divergence learn the data's own precision") {
  for (const Objective& objective :
       std::vector<Objective>{sm_loss, ssm_loss, ssm_vr_loss, pcd(Parameters(Key(0)), {kBatch, 2}, 5)})
    CHECK_CLOSE(fitted_precision(objective), smoothed_precision(0), kError);
}

TEST_CASE("ncdsm learns the smoothed precision at every level") {
  const Architecture architecture{.name = "gaussian", .example = {2}, .noise_input = true};
  const Model start(architecture, Parameters(Key(0)));
  const Model model(architecture,
                    fitted(start.parameters, start.energy, ncdsm({0.05, 5, Spacing::log_normal})));
  for (const double sigma : {0.1, 1.0}) {
    const Tensor precision =
        hessian([&](const Tensor& x) { return sum(model(x, {scalar(sigma)})); }, zeros({1, 2}));
    CHECK_CLOSE(reshape(precision, {2, 2}), smoothed_precision(sigma * sigma), kError);
  }
}

TEST_CASE("sliced score matching is exact score matching on average, and its reduced form varies less") {
  const Model model({"mlp", {5}, 8}, Parameters(Key(0)));
  const Energy energy = 30 * model.energy;
  const Tensor x = normal({4, 5}, Key(1));
  const auto draws = [&](const Objective& objective) {
    const auto loss = compile([&](const Tensor& key) { return objective(energy, x, Key(key)); });
    Tensors losses;
    while (losses.size() < 2000) losses.push_back(loss(Key(losses.size()).bits()));
    return stack(losses, 0);
  };
  for (const Tensor& losses : {draws(ssm_loss), draws(ssm_vr_loss)})
    CHECK(std::abs((mean(losses) - sm_loss(energy, x, Key(0))).item()) <
          4 * sqrt(variance(losses) / 2000).item());
  // Along a plane, only the plain form has any noise.
  const Energy plane = [](const Tensor& y) { return sum(y, 1); };
  CHECK(ssm_vr_loss(plane, x, Key(0)).item() == 2.5);
  CHECK(ssm_loss(plane, slice(x, 0, 0, 1), Key(0)).item() != 2.5);
}

TEST_CASE("a constant column does not keep a loss without noise from learning the others") {
  const Dataset data(concat({gaussian_data(Key(0)), full({kBatch, 1}, 7)}, 1));
  Trainer trainer({.model = "gaussian", .loss = "ssm-vr", .steps = 1000, .batch = 256, .lr = 0.02}, data);
  while (trainer.steps_done() < 1000) trainer.step();
  const Tensor x = sample(trainer.model(), 2000, Key(1), 100);
  CHECK(mean(slice(x, 1, 0, 1) * slice(x, 1, 1, 2)).item() == near(0.6, 0.25));
  CHECK(slice(x, 1, 2, 3).values() == std::vector<double>(2000, 7));
}

TEST_CASE("contrastive divergence with no steps keeps the data") {
  const Parameters state(Key(0));
  const Tensor data = gaussian_data(Key(1));
  CHECK(
      pcd(state, data.shape(), 0)([](const Tensor& x) { return squared_norm(x, 1); }, data, Key(2)).item() ==
      0);
  CHECK(state.values().at("chains").values() == data.values());
}

TEST_CASE("noise levels must make sense") {
  CHECK_REFUSED(dsm(0), "must be a positive number");
  CHECK_REFUSED(mdsm(2, 1), "is above `sigma-max`");
}

}  // namespace
}  // namespace lehr::testing
