#include <lehr/train/recipes/settings.h>
#include <support/data_files.h>

#include <random>

namespace lehr::testing {
namespace {

Dataset points() { return Dataset(normal({64, 2}, Key(1))); }
Dataset images() { return Dataset(uniform({8, 8, 8, 1}, Key(1))); }

Recipe recipe_for(const Settings& settings, const Dataset& data = points(), const std::string& name = "") {
  return resolve_recipe({name, settings}, data).recipe;
}

TEST_CASE("a number is read whole and in decimal, or refused") {
  CHECK(value_as<int64_t>("n", "0100") == 100);
  CHECK(value_as<int64_t>("n", "08") == 8);
  CHECK(value_as<double>("x", "+1e-3") == 1e-3);
  for (const char* text : {"", " 1", "1 ", "0,5", "1_000", "0x10", "+-1", "1e999", "½"}) {
    CHECK_REFUSED(value_as<double>("x", text), "x must be a number");
    CHECK_REFUSED(value_as<int64_t>("n", text), "n must be a whole number");
  }
  CHECK_REFUSED(value_as<int64_t>("n", 1.5), "must be a whole number");
  CHECK_REFUSED(value_as<int64_t>("n", "9223372036854775808"), "must be a whole number");
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto number = std::bit_cast<double>(random() >> 2);
    CHECK(value_as<double>("x", text_of(number)) == number);
  }
}

TEST_CASE("a recipe survives TOML, whatever its text holds") {
  const Recipe recipe{
      .data = "a \"b\"\\\nü", .lr = 0.1 + 0.2, .clip = INFINITY, .flip = true, .reading = {.size = "32"}};
  const RecipeFile file = parse_recipe(to_toml(recipe, {{"threads", "2"}}));
  CHECK(file.facts == RunFacts{{"threads", "2"}});
  Recipe read;
  apply_settings(read, file.settings);
  CHECK(to_toml(read) == to_toml(recipe));
  CHECK(read.lr == recipe.lr);
  CHECK_REFUSED(to_toml(Recipe{.data = "\xFF"}), "`data` is not UTF-8");
  CHECK_REFUSED(apply_settings(read, parse_recipe("stepz = 1").settings), "unknown setting 'stepz'");
  CHECK_REFUSED(apply_settings(read, parse_recipe("steps = 1.5").settings), "`steps` must be a whole number");
  CHECK_REFUSED(parse_recipe(to_toml(recipe, {{"threads", "2"}}) + "lr = 1"), "lr stands under [run]");
  CHECK_REFUSED(parse_recipe("\nsteps ="), "line 2 is not valid TOML");
}

TEST_CASE("a setting that would have no effect is refused by name") {
  for (const auto& [name, settings] : std::vector<std::pair<std::string, Settings>>{
           {"depth", {{"model", "resnet6"}, {"depth", 3}}},
           {"depth", {{"model", "mixture"}, {"depth", 2}}},
           {"chain-steps", {{"chain-steps", 5}}},
           {"sigma", {{"model", "rbm"}, {"sigma", 0.3}}},
           {"sigma-max", {{"loss", "ssm"}, {"sigma-max", 2}}},
           {"spacing", {{"loss", "dsm"}, {"sigma", 0.3}, {"spacing", "linear"}}},
           {"sigma-median", {{"spacing", "linear"}, {"sigma-median", 0.3}}},
           {"label-dropout", {{"label-dropout", 0.3}}},
           {"bias-free", {{"model", "unet"}, {"bias-free", false}}},
           {"warmup", {{"steps", 100}, {"warmup", 51}}},
           {"accumulate", {{"batch", 4}, {"accumulate", 5}}}}) {
    INFO(name);
    CHECK_REFUSED(recipe_for(settings, images()), quoted_setting(name).c_str());
  }
}

TEST_CASE("a file's unused setting is refused, unless it is a default or the caller left it behind") {
  const TempFolder folder;
  const std::string file = folder / "r.toml";
  put(file, "depth = 5");
  CHECK_REFUSED(recipe_for({}, images(), file), "r.toml: depth does not apply");
  CHECK(recipe_for({{"model", "convnet"}}, images(), file).depth == 5);
  put(file, "depth = 3\nchain_steps = 20");
  CHECK(recipe_for({}, images(), file).options.empty());
  put(file, "model = 'unet'\nattention = true");
  CHECK(recipe_for({{"model", "resnet6"}}, images(), file).model == "resnet6");
}

TEST_CASE("weight decay is 0.01 for adamw only if it is not given, or if an older run recorded 0") {
  CHECK(recipe_for({{"optimizer", "adamw"}}).decay() == 0.01);
  const Recipe none = recipe_for({{"optimizer", "adamw"}, {"weight-decay", 0}});
  const auto resumed = [](const std::string& record) {
    return resolve_resumed(parse_recipe(record).settings, {}, points()).recipe;
  };
  CHECK(resumed(to_toml(none, {{"examples", ""}})).decay() == 0);
  CHECK(resumed("optimizer = 'adamw'\nweight-decay = 0\ndepth = 7\n[run]\nexamples = ''").decay() == 0.01);
}

TEST_CASE("an infinite clip is no clip") {
  const auto weights_after = [](double clip) {
    Trainer trainer({.model = "mlp", .width = 4, .clip = clip}, points());
    trainer.step();
    return trainer.state().at("weight.layers.0.weight").values();
  };
  CHECK(weights_after(INFINITY) == weights_after(0));
}

TEST_CASE("the model to start from decides the kind of objective, under the file and the caller") {
  const TempFolder folder;
  for (const char* energy : {"mlp", "gaussian"}) {
    Model model({energy, {2}, 4}, Parameters(Key(0)));
    model.parametrization = SingleScale{0.3};
    const std::string init = folder / "m";
    save_model(init, model);
    const auto meaning = [&](Settings settings, const std::string& file = "") {
      settings["init"] = init;
      const Recipe recipe = recipe_for(settings, points(), file);
      return fmt::format("{} {} {}", recipe.loss, recipe.sigma_max, recipe.width);
    };
    CHECK(meaning({}) == "dsm 0.3 4");
    CHECK(meaning({{"sigma", 0.5}}) == "dsm 0.5 4");
    CHECK(meaning({{"loss", "dsm"}}) == "dsm 0.3 4");
    CHECK(meaning({}, put(folder / "r.toml", "sigma = 0.2")) == "dsm 0.2 4");
    CHECK(meaning({}, "table") == "mdsm 1.5 4");
  }
}

TEST_CASE("the paper's sampler belongs to the paper's energy and loss") {
  CHECK(recipe_for({}, images(), "quick").sampler == "langevin");
  CHECK(recipe_for({{"loss", "dsm"}, {"sigma", 0.3}}, images()).sampler.empty());
  CHECK(recipe_for({{"model", "mlp"}}, images(), "quick").sampler.empty());
}

struct Bowl {
  static inline const Options options = {{"stiffness", 1.0, "Of the bowl"}};

  Bowl(const Parameters& parameters, const Architecture& architecture)
      : stiffness(architecture.get<double>(options[0])), centre(parameters.add("centre", zeros({2}))) {}
  Tensor operator()(const Tensor& x) const { return stiffness * squared_norm(x - centre, 1); }

  double stiffness;
  Variable centre;
};

TEST_CASE("an energy's own option reaches flags, TOML and model files") {
  register_energy<Bowl>("bowl", "");
  const TempFolder folder;
  const std::string out = folder / "run";
  const std::array words = {"lehr",  "train",   "--model", "bowl",      "--stiffness", "2.5",   "--data",
                            "moons", "--steps", "1",       "--preview", "0",           "--out", out.c_str()};
  REQUIRE(run_command_line(static_cast<int>(words.size()), words.data()) == 0);
  CHECK(read_recipe(out + "/recipe.toml").settings.at("stiffness") == Value(2.5));
  const Model model = load_model(out);
  const Tensor away = model.parameters.values().at("centre") + tensor({1, 0}, {1, 2});
  CHECK(model.energy(away).item() == near(2.5, 1e-5));
  CHECK_REFUSED(recipe_for({{"stiffness", 2}}), "it is an option of bowl, not of mlp");
}

TEST_CASE("a plain loss is saved with the noise that it adds, whatever the recipe's") {
  const auto saved = [](const std::string& loss, const Settings& more = {}) {
    Settings settings = more;
    settings.insert({{"loss", loss}, {"width", 4}});
    return Trainer(recipe_for(settings), points()).in_training().parametrization;
  };
  register_objective("at-sigma0", "", Teaches::multiscale, dsm(kSigma0));
  register_objective("at-quarter", "", Teaches::one_level, dsm(0.25));
  register_objective("ranged", "", Teaches::multiscale, mdsm(0.2, 0.8));
  register_objective("told", "", Teaches::each_level, ncdsm({0.05, 5}));
  register_objective("stated", "", SingleScale{0.4}, dsm(0.4));
  CHECK(std::get<SingleScale>(saved("at-sigma0")).sigma == kSigma0);
  CHECK(std::get<SingleScale>(saved("at-quarter", {{"sigma", 0.25}})).sigma == 0.25);
  CHECK(std::get<Multiscale>(saved("ranged")).noise == NoiseRange{0.2, 0.8});
  CHECK(std::get<NoiseConditioned>(saved("told")).noise == NoiseRange{0.05, 5});
  CHECK(std::get<SingleScale>(saved("stated")).sigma == 0.4);
  CHECK_REFUSED(saved("at-sigma0", {{"sigma-max", 2}}), "chooses its own noise");
}

TEST_CASE("a run is one call, which tells its listener and prints nothing itself") {
  const TempFolder folder;
  std::vector<std::string> notices;
  int64_t steps = 0;
  const Listening listening(
      {[&](const std::string& line) { notices.push_back(line); },
       [&](const Job&) { return [&](int64_t done, const std::string&) { steps = done; }; }});
  const TrainedRun run = train(
      {.settings = {{"width", 4}, {"steps", 3}, {"preview", 0}}, .data = points(), .out = folder / "r"});
  CHECK(load_model(run.model).architecture.width == 4);
  train({.settings = {{"steps", 5}}, .data = points(), .resume = folder / "r"});
  CHECK(steps == 5);
  CHECK(notices.back() == "resuming after step 3");
}

}  // namespace
}  // namespace lehr::testing
