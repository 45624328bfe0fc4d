#include <lehr/train/apply/densities.h>
#include <support/data_files.h>
#include <support/known_models.h>

#include <numbers>

namespace lehr::testing {
namespace {

// Unit Gaussians round (−6, 100) and (6, 100), of weights 0.2 and 0.8, with the second column stretched
// by 10.
Tensor two_modes(int64_t count, const Key& key) {
  const Tensor side = where(uniform({count, 1}, key.fold(0)) < 0.2, -6, ones({1}) * 6);
  return (normal({count, 2}, key.fold(1)) + side * tensor({1, 0})) * tensor({1, 10}) + tensor({0, 100});
}

Tensor true_log_p(const Tensor& rows) {
  const Tensor x = reshape(slice(rows, 1, 0, 1), {-1});
  const Tensor y = reshape(slice(rows, 1, 1, 2), {-1});
  return where(x < 0, std::log(0.2), log(0.8 * ones({1}))) -
         (square(abs(x) - 6) + square((y - 100) / 10)) / 2 - std::log(20 * std::numbers::pi);
}

Model trained(const TempFolder& folder, const Tensor& rows, Settings settings) {
  settings.emplace("preview", 0);
  const Path out = folder / "run";
  std::filesystem::remove_all(out);
  return load_model(train({.settings = settings, .data = Dataset(rows), .out = out}).model);
}

// Over x from −15 to 15 and y from 0 to 200.
double integral_of(const Function& log_p) {
  constexpr int64_t kPoints = 201;
  const Shape grid{kPoints, kPoints};
  const Tensor plane = stack({broadcast_to(linspace(-15, 15, kPoints), grid),
                              broadcast_to(unsqueeze(linspace(0, 200, kPoints), 1), grid)},
                             2);
  return sum(exp(log_p(reshape(plane, {-1, 2})))).item() * 0.15;
}

TEST_CASE("the default model of a table is a density in the table's own units, with the right weights") {
  const TempFolder folder;
  const Model model = trained(folder, two_modes(10'000, Key(0)), {{"steps", 300}, {"width", 16}});
  const Tensor rows = two_modes(1000, Key(1));
  CHECK(mean(abs(log_density(model)(rows) - true_log_p(rows))).item() < 0.05);
  CHECK(integral_of(log_density(model)) == near(1, 0.01));
  CHECK(integral_of(log_density(model, 0.2)) == near(1, 0.02));
  CHECK_REFUSED(log_density(model, 20), "`sigma` must be from");

  INFO("a row with a gap gets the density of its other cell");
  const Tensor gappy = tensor({-6, NAN, NAN, 110}, {2, 2});
  Collection collection;
  collection.append(RawArray::of(gappy.values<float>(), gappy.shape()));
  const std::vector<float> found = log_densities(model, Dataset(collection));
  const double peak = -std::log(2 * std::numbers::pi) / 2;
  CHECK(std::abs(found[0] - (std::log(0.2) + peak)) < 0.15);
  CHECK(std::abs(found[1] - (peak - 0.5 - std::log(10))) < 0.15);
}

TEST_CASE("dual score matching alone finds the weights of modes that lie apart, and agrees with AIS") {
  const TempFolder folder;
  const Model model = trained(folder, two_modes(10'000, Key(0)), {{"components", 0}, {"width", 64}});
  const Tensor rows = two_modes(1000, Key(1));
  CHECK(mean(abs(log_density(model)(rows) - true_log_p(rows))).item() < 0.2);
  CHECK(integral_of(log_density(model)) == near(1, 0.15));
  const LogZ annealed =
      estimate_log_z(model.confined_energy().at_noise(0.3), model.units.encode(rows), Key(2), {.steps = 200});
  CHECK(std::abs(annealed.forward.value - *known_log_z(model, 0.3)) < 0.15);
}

TEST_CASE("any energy that takes a noise level is normalised by dual, and others say that they are not") {
  const TempFolder folder;
  const Tensor images = 0.5 + 0.1 * normal({200, 8, 8, 1}, Key(0));
  const Model model = trained(folder, images, {{"loss", "dual"}, {"width", 4}, {"depth", 1}, {"steps", 600}});
  const double entropy = std::log(2 * std::numbers::pi * std::numbers::e * 0.01) / 2;
  CHECK(std::abs(-mean(log_density(model)(images)).item() / 64 - entropy) < 0.1);
  CHECK_REFUSED(log_density(load_model("fashion-unet")), "not normalised");
  CHECK(log_density(correlated_gaussian(false))(tensor({1, -1}, {1, 2})).item() ==
        near(-std::log(2 * std::numbers::pi * 0.8), 1e-5));
}

TEST_CASE("a kernel density of a few dozen rows integrates to 1, with a bandwidth near the best") {
  const TempFolder folder;
  const Model model = trained(folder, two_modes(60, Key(0)), {{"model", "kde"}});
  CHECK(integral_of(log_density(model)) == near(1, 0.01));
  const Tensor rows = two_modes(1000, Key(1));
  CHECK(mean(true_log_p(rows) - log_density(model)(rows)).item() < 0.6);
}

TEST_CASE("the probabilities of flags, categories and counts add up to 1, and are the data's") {
  const TempFolder folder;
  const Tensor draws = uniform({3000, 5}, Key(0));
  const Tensor flags = cast(slice(draws, 1, 0, 3) < 0.2, DType::f32);
  const Tensor rows = concat({flags, floor(4 * square(slice(draws, 1, 3, 5)))}, 1);
  const Tensor place = unsqueeze(arange(8 * 4 * 12, DType::f32), 1);
  const Tensor sizes = tensor({2, 2, 2, 4, 12});
  const Tensor digits = floor(place / tensor({1, 2, 4, 8, 32}));
  const Tensor all = digits - sizes * floor(digits / sizes) - tensor({0, 0, 0, 0, 4});
  for (const char* recipe : {"mlp", "kde"}) {
    const Model model = trained(folder, rows, {{"model", recipe}, {"steps", 50}, {"kinds", "4:category"}});
    CHECK(sum(exp(log_density(model)(all))).item() == near(1, 0.05));
    const Tensor commonest = tensor({0, 0, 0, 0, 0}, {1, 5});
    CHECK(exp(log_density(model)(commonest)).item() == near(0.512 * 0.5 * 0.5, 0.3));
  }
}

TEST_CASE("a run that memorises its table keeps the weights of its best step, also when it is resumed") {
  const TempFolder folder;
  const Dataset data(normal({400, 3}, Key(0)));
  std::string last;
  const Listening listening({[&](const std::string& line) { last = line; }});
  const TrainedRun run = train(
      {.settings = {{"loss", "ssm-vr"}, {"steps", 1500}, {"preview", 0}}, .data = data, .out = folder / "r"});
  CHECK(last.starts_with("the held-out loss rose after step"));
  const std::string saved = contents_of(run.model);
  train({.data = data, .resume = folder / "r"});
  CHECK((contents_of(run.model) == saved));
  CHECK(std::sqrt(variance(sample(load_model(run.model), 500, Key(1), 50)).item()) == near(1, 0.15));
}

TEST_CASE("a base density recovers any few well separated Gaussians, and draws from them") {
  for (int64_t seed = 0; seed < 4; ++seed) {
    const int64_t modes = 2 + seed;
    const Key key(seed);
    const Tensor centres = normal({modes, 5}, key.fold(0));
    const Tensor noise = 0.05 * normal({4000, 5}, key.fold(1));
    const Tensor rows =
        take(centres, cast(uniform({4000}, key.fold(2)) * (modes - 0.001), DType::i64)) + noise;
    const BaseDensity base = fit_base_density(rows, 16);
    const double entropy = 2.5 * std::log(2 * std::numbers::pi * std::numbers::e * 0.0025) + std::log(modes);
    for (const Tensor& some : {rows, base.draw(4000, 0, key.fold(3))})
      CHECK(std::abs(mean(base.energy(some, scalar(0))).item() - entropy) < 0.1);
  }
}

}  // namespace
}  // namespace lehr::testing
