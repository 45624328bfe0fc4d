#include <support/known_models.h>

namespace lehr::testing {
namespace {

// Unit variances and a correlation of 0.8. The second value is missing wherever the first is above 0.3, so
// the complete rows are no fair sample.
Dataset censored() {
  const Tensor rows = matmul(normal({4000, 2}, Key(0)), tensor({1, 0.8, 0, 0.6}, {2, 2}));
  const Tensor hidden = (slice(rows, 1, 0, 1) > 0.3) & (tensor({0, 1}) > 0);
  return Dataset(where(hidden, std::numeric_limits<double>::quiet_NaN(), rows));
}

void run_to(Trainer& trainer, int64_t step) {
  while (trainer.steps_done() < step) trainer.step();
}

TEST_CASE("training learns the whole distribution from values that are missing at random") {
  Trainer trainer({.model = "gaussian", .width = 2, .loss = "ncdsm", .steps = 1000, .batch = 128, .lr = 0.03},
                  censored());
  run_to(trainer, 1000);
  const Tensor samples = sample(trainer.model(), 4000, Key(1));
  INFO(fmt::format("{} {}", mean(samples, 0), covariance_of(samples)));
  // The observed second values have a mean of −0.49.
  CHECK(max(abs(mean(samples, 0))).item() < 0.1);
  CHECK(max(abs(covariance_of(samples) - tensor({1, 0.8, 0.8, 1}, {2, 2}))).item() < 0.15);
}

TEST_CASE("a run with gaps resumes bit for bit, on any number of threads") {
  const Recipe recipe{.model = "mlp", .width = 8, .depth = 1, .steps = 80, .batch = 128};
  Trainer whole(recipe, censored());
  run_to(whole, 40);
  const NamedTensors halfway = whole.state();
  run_to(whole, 80);
  const ThreadCount one(1);
  Trainer resumed(recipe, censored());
  resumed.restore(halfway);
  run_to(resumed, 80);
  for (const auto& [name, value] : whole.state()) CHECK(resumed.state().at(name).bytes() == value.bytes());
}

TEST_CASE("a rank's rows get the draws that they get in the whole batch, and each key gives new ones") {
  const Dataset data = censored();
  const Model model = Trainer({.model = "mlp", .width = 8}, data).in_training();
  const std::vector<int64_t> indices = arange(32).values<int64_t>();
  GapDraws draws(model, data.size());
  const Tensor whole = draws.filled(data.rows(0, 32), indices, Key(1));
  const Tensor half = GapDraws(model, data.size())
                          .filled(data.rows(16, 16), std::span(indices).last(16),
                                  Key(1).for_part({scalar(16, DType::i64), 32}));
  CHECK(half.values() == slice(whole, 0, 16, 32).values());
  CHECK(draws.filled(data.rows(0, 32), indices, Key(2)).values() != whole.values());
}

}  // namespace
}  // namespace lehr::testing
