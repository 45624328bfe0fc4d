#include <lehr/models/inference/cuts.h>
#include <support/known_models.h>

#include <random>

namespace lehr::testing {
namespace {

Model with_strong_weights(const Architecture& architecture) {
  const Model model(architecture, Parameters(Key(3)));
  NamedTensors weights = model.parameters.values();
  for (int64_t seed = 0; auto& [name, weight] : weights)
    weight = weight + 0.5 * normal_like(weight, Key(seed++));
  return model.with_weights(weights);
}

TEST_CASE("exact log Z is the integral of exp(−E)") {
  constexpr int64_t kPoints = 301;
  const Tensor line = linspace(-15, 15, kPoints);
  const Shape grid{kPoints, kPoints};
  const Tensor plane =
      reshape(stack({broadcast_to(line, grid), broadcast_to(unsqueeze(line, 1), grid)}, 2), {-1, 2});
  for (const Architecture& architecture : {Architecture{"gaussian", {2}},
                                           {.name = "gaussian", .example = {2}, .noise_input = true},
                                           {"mixture", {2}, 3},
                                           {.name = "mixture", .example = {2}, .noise_input = true},
                                           {"rbm", {2}, 4}}) {
    INFO(architecture.name);
    const Model model = with_strong_weights(architecture);
    const Condition noise{scalar(0.7)};
    CHECK(*model.exact_log_z(noise) == near(logsumexp(-model(plane, noise)).item() + std::log(0.01), 1e-3));
  }
  CHECK_FALSE(Model({"rbm", {2}, 21}, Parameters(Key(0))).exact_log_z());
}

TEST_CASE("both estimates of log Z are within 0.1 nat for a mixture and an RBM") {
  Model rbm = with_strong_weights({"rbm", {6}, 8});
  rbm.parametrization = Density();
  for (const Model& model : {unequal_mixture(false), rbm}) {
    const LogZ found = estimate_log_z(model.energy, sample(model, 500, Key(1)), Key(2), {.steps = 400});
    for (const LogZEstimate& estimate : {found.forward, found.reverse}) {
      CHECK(std::abs(estimate.value - *model.exact_log_z()) < std::min(0.1, 4 * estimate.error + 0.02));
      CHECK(estimate.spread > 0);
    }
  }
}

TEST_CASE("inpainting draws from the conditional density, and leaves known values alone") {
  constexpr int64_t kCopies = 4000;
  const Tensor rows = broadcast_to(tensor({3, NAN}), {kCopies, 2});
  for (const bool noise_input : {false, true}) {
    const Tensor filled =
        inpaint(correlated_gaussian(noise_input), rows, tensor({0, 1}), Key(0), noise_input ? 2000 : 100);
    CHECK(slice(filled, 1, 0, 1).values() == std::vector<double>(kCopies, 3));
    const Tensor second = slice(filled, 1, 1, 2);
    // Annealing stops mixing once the noise is well below the spread, which leaves it a small bias.
    CHECK(std::abs(mean(second).item() - 0.2) < (noise_input ? 0.1 : 0.05));
    CHECK(variance(second).item() == near(0.64, 0.1));
  }
}

TEST_CASE("inpainting shows a local model only the surroundings of the holes, on its grid") {
  static Shape seen;
  EnergyKind kind{"local", "", [](const Parameters&, const Architecture&) -> Energy {
                    return [](const Tensor& x) {
                      seen = x.shape();
                      return 50 * squared_norm(x, feature_axes(x));
                    };
                  }};
  kind.locality = [](const Architecture&) { return Locality{3, 4}; };
  register_energy(kind);
  const Tensor hole = pad(ones({1, 2, 1, 1}), {0, 10, 0, 0}, {0, 28, 39, 0});
  const Tensor filled =
      inpaint(Model({"local", {8, 8, 1}}, Parameters(Key(0))), ones(hole.shape()), hole, Key(0), 5);
  CHECK(seen == Shape{1, 12, 4, 1});
  CHECK_CLOSE(filled, 1 - hole, 1e-4);
}

TEST_CASE("a noise-conditioned model finds the noise level of images and of tables") {
  for (const Shape& example : {Shape{24, 24, 1}, Shape{3}}) {
    // The data is white noise itself, which a filter alone would take for the noise.
    const Model model(
        {.name = "gaussian", .example = example, .width = 1, .noise_input = true, .deviation = 0.2},
        Parameters(Key(0)));
    for (const double sigma : {0.4, 1.5}) {
      const Shape batch = example.inserted(0, example.rank() == 3 ? 8 : 2000);
      const Tensor noisy = std::hypot(0.2, sigma) * normal(batch, Key(1));
      CHECK(mean(estimate_noise(model, noisy)).item() == near(sigma, 0.05));
    }
  }
}

TEST_CASE("a bias-free convnet's denoising commutes with scaling, at any size") {
  const Architecture architecture{
      .name = "convnet", .example = {16, 16, 1}, .width = 8, .options = {{"bias-free", true}}, .mean = 0.4};
  const Model model(architecture, Parameters(Key(0)));
  const Tensor y = normal({2, 21, 13, 1}, Key(1));
  for (const double scale : {0.01, 7.0}) {
    CHECK_CLOSE(model(scale * y), scale * scale * model(y), 1e-4);
    CHECK_CLOSE(denoise(model, scale * y), scale * denoise(model, y), 1e-4);
  }
  const Model biased({"convnet", {16, 16, 1}, 8}, Parameters(Key(0)));
  CHECK(relative_error(biased(0.01 * y), 1e-4 * biased(y)) > 0.1);
}

TEST_CASE("any cuts cover the side with weights that add up to one") {
  std::mt19937 random(1);
  const auto up_to = [&](int64_t most) { return 1 + static_cast<int64_t>(random() % most); };
  for (int trial = 0; trial < 300; ++trial) {
    const int64_t side = up_to(400);
    const Locality locality{up_to(20), int64_t{1} << (up_to(4) - 1)};
    const bool tiled = trial % 2 == 0;
    const Cuts cuts = tiled ? Cuts::tiles(side, up_to(150), locality) : Cuts::patches(side, up_to(side));
    std::vector<double> totals(tiled ? round_up(side, locality.grid) : side);
    for (int64_t piece = 0; piece < cuts.count(); ++piece) {
      REQUIRE((!tiled || (cuts.starts[piece] % locality.grid == 0 && cuts.length % locality.grid == 0)));
      for (int64_t place = 0; place < cuts.length; ++place)
        totals.at(cuts.starts[piece] + place) += cuts.weights[piece][place];
    }
    CHECK(std::ranges::all_of(totals, [](double total) { return std::abs(total - 1) < 1e-5; }));

    const Cuts some = Cuts::samples(side, up_to(100), 3);
    CHECK((some.starts.front() >= 0 && some.starts.back() + some.length <= side));
  }
}

TEST_CASE("every outlier score ranks a point off the data's ridge above one on it") {
  const Model model = correlated_gaussian(true);
  for (const char* name : {"", "energy", "gradient", "denoising"}) {
    const std::vector<double> scores = outlier_score(model, name)(tensor({3, 1, 3, -3}, {2, 2})).values();
    CHECK(scores[1] > scores[0]);
  }
  CHECK_REFUSED(outlier_score(model, "luck"), "unknown score 'luck'");
}

}  // namespace
}  // namespace lehr::testing
