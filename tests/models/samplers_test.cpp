#include <lehr/models/samplers/diagnostics.h>
#include <support/known_models.h>

namespace lehr::testing {
namespace {

constexpr int64_t kChains = 4000;

void check_moments(const Tensor& samples, double temperature = 1) {
  check_within_error(mean(samples, 0), tensor({1, -1}), std::sqrt(temperature), kChains);
  check_within_error(covariance_of(samples) / temperature, tensor({1, 0.6, 0.6, 1}, {2, 2}), std::sqrt(2),
                     kChains);
}

TEST_CASE("MALA and HMC match a Gaussian's moments, and adapt to their acceptance rates") {
  for (const auto& [name, acceptance] : {std::pair{"mala", 0.574}, {"hmc", 0.7}}) {
    INFO(std::string(name));
    const auto [samples, report] = draw_samples(correlated_gaussian(false), kChains, Key(1), {name, 250});
    check_moments(samples);
    CHECK(report->acceptance == near(acceptance, 0.1));
    CHECK(report->draws == 100 * kChains);
    CHECK(report->effective_draws > static_cast<double>(report->draws) / 50);
  }
}

TEST_CASE("the Metropolis test removes the error of a long step") {
  // A quartic well, where E[x⁴] is 1 and leapfrog steps are far from exact.
  Energy well = [](const Tensor& x) { return sum(pow(x, 4), 1) / 4; };
  for (const int leapfrogs : {1, 4}) {
    const Chains chains =
        hamiltonian([&](const Tensor&) { return well; }, zeros({kChains, 1}), 200, leapfrogs, Key(2));
    CHECK(chains.report.step_size > 0.5);
    check_within_error(mean(pow(chains.x, 4)), scalar(1), 2, kChains);
  }
}

TEST_CASE("annealing over noise level recovers a Gaussian's moments and an unequal mixture's weights") {
  for (const Sampling& sampling :
       {Sampling{"heun", 40}, Sampling{"noise-langevin"}, Sampling{"hmc", 400, {{"leapfrogs", 5}}}}) {
    INFO(sampling.sampler);
    check_moments(draw_samples(correlated_gaussian(true), kChains, Key(3), sampling).values);
    const Tensor x = draw_samples(unequal_mixture(true), kChains, Key(4), sampling).values;
    check_within_error(mean(cast(x < 0, DType::f32)), scalar(0.2), 0.4, kChains);
    check_within_error(mean(square(abs(x) - 2)), scalar(0.09), 0.09 * std::sqrt(2), kChains);
  }
}

TEST_CASE("Heun's method finds a shape that shows through the strongest noise") {
  // All 100 values are equal, so along that direction the data varies as much as noise of σ = 10.
  register_energy({"flat",
                   "",
                   [](const Parameters&, const Architecture&) -> Energy {
                     return [](const Tensor& x, const Condition& given) {
                       const Tensor noise = square(given.sigma);
                       return (squared_norm(x, 1) - square(sum(x, 1)) / (100 + noise)) / (2 * noise);
                     };
                   },
                   {"noise input"}});
  const Model model({.name = "flat", .example = {100}, .noise_input = true}, Parameters(Key(0)));
  const Tensor shift = mean(draw_samples(model, kChains, Key(0), {"heun", 40}).values, 1);
  check_within_error(variance(shift), scalar(1), std::sqrt(2), kChains);
}

TEST_CASE("a model's own sampler is its default wherever it suits") {
  Model model({"mlp", {2, 2, 1}}, Parameters(Key(0)));
  model.sampler = "heun";
  CHECK(resolved(model, {}).sampler == "heun");
  CHECK(resolved({{{model}}, "", 0.5}, {}).sampler == "noise-langevin");
  CHECK(inpainting_sampler(model, std::nullopt).sampler == "noise-langevin");
  model.parametrization = SingleScale{0.3};
  CHECK(resolved(model, {}).sampler == "hmc");
}

TEST_CASE("a sampler of one's own is one step, and gets annealing, adaptation and diagnostics") {
  const auto walk = [](const Energy& energy, const ChainState& from, const Tensor& step_size,
                       const Key& key) {
    const ChainState to =
        ChainState::at(energy, from.x + per_example(step_size, from.x) * normal_like(from.x, key));
    return metropolis(from, to, from.energy - to.energy, key.fold(0));
  };
  register_sampler("walk", "random-walk Metropolis", {walk, 0.3});
  for (const bool noise_input : {false, true}) {
    const auto [samples, report] =
        draw_samples(correlated_gaussian(noise_input), kChains, Key(1), {"walk", 400});
    check_moments(samples);
    CHECK(report->acceptance == near(0.3, 0.15));
  }
}

TEST_CASE("a temperature scales the covariance, and a product of experts adds precisions") {
  for (const bool noise_input : {false, true}) {
    const Model model = correlated_gaussian(noise_input);
    const std::optional<int64_t> steps = noise_input ? 500 : 100;
    check_moments(draw_samples({{{model}}, "", 0.5}, kChains, Key(5), {.steps = steps}).values, 0.5);
    check_moments(draw_samples({{{model, 3}, {model, 1}}, ""}, kChains, Key(6), {.steps = steps}).values,
                  0.25);
  }
}

TEST_CASE("experts on tables are composed in the user's units, in either order") {
  for (const bool noise_input : {false, true}) {
    Model narrow({.name = "gaussian", .example = {1}, .noise_input = noise_input}, Parameters(Key(0)));
    if (!noise_input) narrow.parametrization = Density();
    Model wide = narrow;
    narrow.units = {{{.shift = 10, .scale = 2}}};
    wide.units = {{{.shift = 60, .scale = 14}}};
    for (const Target& target : {Target({{narrow}, {wide}}, ""), Target({{wide}, {narrow}}, "")}) {
      const Tensor x = draw_samples(target, kChains, Key(7), {.steps = noise_input ? 500 : 100}).values;
      check_within_error(mean(x), scalar(11), 2, kChains);
      check_within_error(variance(x), scalar(3.92), 3.92 * std::sqrt(2), kChains);
    }
  }
}

TEST_CASE("a product of warped experts has the density of the product in the user's units") {
  Model a({.name = "gaussian", .example = {1}}, Parameters(Key(0)));
  a.parametrization = Density();
  Model b = a;
  a.units = {{{.shift = 3, .scale = 0.5, .warp = {0, 2}}}};
  b.units = {{{.shift = 2, .scale = 1, .warp = {0, 2}}}};
  const Tensor x = tensor({-5, 0, 3, 20, 400}, {5, 1});
  const auto own = [&](const Model& model) { return model(x) - model.units.log_jacobian(x); };
  const auto check = [&](const Target& target, const Tensor& expected) {
    const Units& common = target.model.units;
    CHECK(variance(target.density(common.encode(x)) - common.log_jacobian(x) - expected).item() < 1e-6);
  };
  check(Target({{a}, {b, 2}}, ""), own(a) + 2 * own(b));
  check(Target({{a}}, "", 4), own(a) / 4);
  b.units.features[0].warp.width = 3;
  CHECK_REFUSED(Target({{a}, {b}}, ""), "column 1 has different warps");
}

TEST_CASE("a class is obeyed, and without one each is drawn as often as training saw it") {
  register_energy({"wells",
                   "",
                   [](const Parameters&, const Architecture&) -> Energy {
                     return [](const Tensor& x, const Condition& given) {
                       return squared_norm((x - per_example(given.label, x)) / given.sigma_like(x), 1) / 2;
                     };
                   },
                   {"noise input", "classes"}});
  Model model({.name = "wells", .example = {1}, .noise_input = true, .classes = {"a", "b", "c"}},
              Parameters(Key(0)));
  model.class_shares = {0.5, 0.2, 0.3};
  CHECK_CLOSE(draw_samples({{{model}}, "c"}, 5, Key(8)).values, full({5, 1}, 2), 1e-4);
  const Tensor found = cast(abs(sample(model, kChains, Key(9)) - tensor({0, 1, 2})) < 0.01, DType::f32);
  check_within_error(mean(found, 0), tensor(model.class_shares), 0.5, kChains);
  CHECK_REFUSED(Target({{model}}, "d"), "unknown class 'd': choose from a, b, c");
}

TEST_CASE(
    "the effective sample size is that of an autoregression, and of one draw for a chain that is stuck") {
  for (const double memory : {0.0, 0.8, 1.0}) {
    Tensors steps = {normal({64, 1}, Key(0))};
    while (steps.size() < 1000)
      steps.push_back(memory * steps.back() +
                      std::sqrt(1 - memory * memory) * normal({64, 1}, Key(steps.size())));
    CHECK(effective_share(steps) == near(memory < 1 ? (1 - memory) / (1 + memory) : 1e-3, 0.1));
  }
}

TEST_CASE("pairings that make no sense are refused by name") {
  const Model told = correlated_gaussian(true);
  const Model plain = correlated_gaussian(false);
  CHECK_REFUSED(resolved(plain, {"heun"}),
                "the sampler heun needs models that were trained over a range of noise");
  CHECK_REFUSED(resolved(told, {"langevin"}), "use noise-langevin");
  CHECK_REFUSED(resolved({{{told}, {told}}, ""}, {"heun"}), "follows the noise of one model");
  CHECK_REFUSED(resolved(told, {"gibbs"}), "unknown sampler 'gibbs'");
  CHECK_REFUSED(resolved(plain, {"mala", 10, {{"leapfrogs", 3}}}), "it is an option of hmc, not of mala");
  CHECK_REFUSED(Target({{told}, {unequal_mixture(true)}}, ""), "of shape [2] and [1] cannot be composed");
  CHECK_REFUSED(Target({{told, 1}, {told, -1}}, ""), "add up to a positive number");
  CHECK_REFUSED(Target({{told}}, "shoe"), "knows no classes");
  CHECK_REFUSED(denoise(plain, zeros({1, 2})), "trained without noise");
  CHECK_REFUSED(told.energy(zeros({1, 2})), "needs a noise level");
}

}  // namespace
}  // namespace lehr::testing
