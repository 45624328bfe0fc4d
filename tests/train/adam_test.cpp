#include <support/testing.h>

namespace lehr::testing {
namespace {

constexpr CosineSchedule kSchedule{.peak = 0.1, .warmup = 3, .steps = 10};

struct Descent {
  explicit Descent(DType dtype = DType::f32) : parameters(Key(0), dtype) {}

  void step(const Tensor& pull) const {
    adam.update(value_and_grad([&] { return sum(pull * square(weight)); }, parameters.variables()),
                kSchedule(adam.steps()));
  }

  Parameters parameters;
  Variable weight = parameters.add("weight", tensor({2}));
  Adam adam{parameters, {.clip = 3.5, .average = 0.3}};
};

TEST_CASE("the schedule warms up, and falls to its last rate") {
  CHECK(kSchedule(scalar(0)).item() == near(0.1 / 3));
  CHECK(kSchedule(scalar(3)).item() == near(0.1));
  CHECK(kSchedule(scalar(6.5)).item() == near((0.1 + 1e-6) / 2));
  CHECK(kSchedule(scalar(10)).item() == near(1e-6));
}

TEST_CASE("SGD and AdamW follow their definitions") {
  const auto after_two_steps = [](const auto& make) {
    const Parameters parameters(Key(0), DType::f64);
    const Variable weight = parameters.add("weight", tensor({2}));
    const Optimizer optimizer = make(parameters);
    for (int step = 0; step < 2; ++step)
      optimizer.update(value_and_grad([&] { return sum(3 * weight); }, parameters.variables()), f64(0.1));
    return weight.value().item();
  };
  CHECK(after_two_steps([](const Parameters& p) { return Sgd(p, 0.5); }) == near(2 - 0.3 - 0.45));
  // Under a constant gradient, Adam's step is its rate.
  CHECK(after_two_steps([](const Parameters& p) { return Adam(p, {.weight_decay = 0.5}); }) ==
        near((2 * 0.95 - 0.1) * 0.95 - 0.1));
}

TEST_CASE("Adam follows its definition, with clipping and the moving average") {
  const Descent descent(DType::f64);
  double weight = 2;
  double average = 2;
  double first = 0;
  double second = 0;
  for (int t = 1; t <= 10; ++t) {
    descent.step(f64(1));
    const double g = std::min(2 * weight, 3.5);
    first = 0.9 * first + 0.1 * g;
    second = 0.95 * second + 0.05 * g * g;
    weight -= kSchedule(scalar(t - 1)).item() * first / (1 - std::pow(0.9, t)) /
              (std::sqrt(second / (1 - std::pow(0.95, t))) + 1e-8);
    average += (1 - std::min(0.3, t / (t + 9.0))) * (weight - average);
  }
  CHECK(descent.weight.value().item() == near(weight, 1e-12));
  CHECK(descent.adam.averaged_weights().at("weight").item() == near(average, 1e-12));
}

TEST_CASE("ten replays of a compiled step equal ten eager steps") {
  const Descent eager;
  const Descent replayed;
  const auto step = compile([&](const Tensor& pull) { replayed.step(pull); });
  for (int t = 1; t <= 10; ++t) {
    eager.step(scalar(1.0 / t));
    step(scalar(1.0 / t));
  }
  CHECK(eager.weight.value().item() < 1.7);
  for (const auto& [name, variable] : eager.adam.state())
    CHECK_CLOSE(replayed.adam.state().at(name), variable, 1e-6);
}

TEST_CASE("a gradient that is not finite never reaches the weights") {
  const Descent descent;
  const auto step = compile([&](const Tensor& pull) { descent.step(pull); });
  step(scalar(1));
  const double before = descent.weight.value().item();
  step(scalar(INFINITY));
  step(scalar(1));
  CHECK(descent.weight.value().item() == before);
  CHECK(descent.adam.steps().item() == 1);
}

}  // namespace
}  // namespace lehr::testing
