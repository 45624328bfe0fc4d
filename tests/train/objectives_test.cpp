#include <support/testing.h>

namespace lehr::testing {
namespace {

constexpr int64_t kBatch = 512;

// Fits E(x) = x·P·x / 2 to Gaussian data of covariance [[1, 0.6], [0.6, 0.72]], and returns P.
Tensor fitted_precision(const Objective& objective, double scale) {
  const Parameters parameters(Key(0));
  const Variable matrix = parameters.add("precision", eye(2));
  const Energy energy = [&](const Tensor& x) { return scale * sum(matmul(x, matrix) * x, 1) / 2; };
  const Adam adam(parameters);
  const Generator generator(1);
  const CosineSchedule schedule{.peak = 0.05, .steps = 3000};
  const auto step = compile([&] {
    const Tensor data = matmul(normal({kBatch, 2}, generator.next()), tensor({1, 0.6, 0, 0.6}, {2, 2}));
    const auto loss = [&] { return objective(energy, data, generator.next()); };
    adam.update(value_and_grad(loss, parameters.variables()), schedule(adam.steps()));
  });
  for (int64_t i = 0; i < schedule.steps; ++i) step();
  return scale * adam.averaged_weights().at("precision");
}

Tensor smoothed_precision(double variance) {
  const double a = 1 + variance;
  const double d = 0.72 + variance;
  return tensor({d, -0.6, -0.6, a}, {2, 2}) / (a * d - 0.36);
}

TEST_CASE("dsm learns the precision of the data smoothed by its noise") {
  CHECK_CLOSE(fitted_precision(dsm(0.5), 1), smoothed_precision(0.25), 0.02);
}

TEST_CASE("mdsm learns its known optimum, for either spacing") {
  const Tensor position = linspace(0, 1, kBatch);
  for (const Spacing spacing : {Spacing::geometric, Spacing::linear}) {
    const Tensor sigma = spacing == Spacing::linear ? 0.3 + 1.7 * position : 0.3 * pow(2 / 0.3, position);
    const double tau_squared = 1 / mean(1 / square(sigma)).item();
    CHECK_CLOSE(fitted_precision(mdsm(0.3, 2, spacing), 30),
                tau_squared / (kSigma0 * kSigma0) * smoothed_precision(tau_squared), 0.02);
  }
}

TEST_CASE("noise levels must make sense") {
  CHECK_REFUSED(dsm(0), "must be a positive number");
  CHECK_REFUSED(mdsm(2, 1), "is above sigma-max");
}

}  // namespace
}  // namespace lehr::testing
