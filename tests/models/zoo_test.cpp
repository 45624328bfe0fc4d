#include <support/testing.h>

namespace lehr::testing {
namespace {

// Energies, their gradients, and the loss's gradient for every parameter.
Tensors training_quantities(const Model& model, const Tensor& x) {
  const Energy energy = model.energy.of_class(cast(3 * uniform({x.size(0)}, Key(3)), DType::i64) - 1);
  const Objective objective = model.architecture.noise_input ? ncdsm({0.1, 3}) : mdsm(0.1, 3);
  Tensors results =
      value_and_grad([&] { return objective(energy, x, Key(4)); }, model.parameters.variables()).gradient;
  results.insert(results.end(), {model(x), energy.at_noise(0.3).gradient(x)});
  return results;
}

Tensors exact_quantities(const Model& model, const Tensor& x) {
  const DeviceScope scope(Device::reference);
  NamedTensors weights = model.parameters.values();
  for (auto& [name, weight] : weights) weight = weight.to(Device::reference);
  return training_quantities(Model(model.architecture, Parameters(weights, DType::f64)),
                             cast(x.to(Device::reference), DType::f64));
}

TEST_CASE("every energy's compiled gradients are within 1e-4 of f64, with each pass on and off") {
  const std::vector<Architecture> architectures = {
      {"mlp", {3}, 20},
      {"mlp", {4, 4, 1}, 7, 1, {{"head", "linear"}}},
      {"resnet6", {11, 13, 3}, 9},
      {"resnet12", {16, 16, 1}, 8},
      {"resnet18", {8, 8, 2}, 5, 3, {{"head", "linear"}}},
      {"resnet34", {8, 8, 1}, 2},
      {.name = "mlp", .example = {3}, .noise_input = true, .classes = {"a", "b"}},
      {"unet", {7, 10, 3}, 8, 2},
      {.name = "unet",
       .example = {8, 8, 1},
       .width = 6,
       .depth = 2,
       .options = {{"groups", 2}, {"attention", true}},
       .noise_input = true,
       .classes = {"a", "b"}},
      {"convnet", {9, 6, 2}, 8, 2},
      {"gaussian", {4}},
      {.name = "mixture", .example = {3}, .noise_input = true},
      {"rbm", {2, 3, 1}}};
  const std::vector<CompileOptions> variants = {{},
                                                {.simplify = false},
                                                {.fuse = false},
                                                {.winograd = false},
                                                {.reuse_weights = false},
                                                {.slice_batch = false},
                                                {.reuse_memory = false},
                                                {.slice_rows = 2}};
  for (const Architecture& architecture : architectures) {
    INFO(architecture.name);
    const Model model(architecture, Parameters(Key(1)));
    // A round Gaussian has no axes to turn.
    if (architecture.name == "gaussian") model.parameters.variables()[1].assign(linspace(-1, 1, 4));
    const Tensor x = uniform(architecture.example.inserted(0, 7), Key(2));
    const Tensors exact = exact_quantities(model, x);
    const auto f = [&](const Tensor& batch) { return training_quantities(model, batch); };
    CHECK_PASSES(check_close("eager", f(x), exact, 1e-4));
    for (const CompileOptions& options : variants)
      CHECK_PASSES(check_close("compiled", compile(f, options)(x), exact, 1e-4));
    for (const int threads : {1, 5, 16}) {
      const ThreadCount count(threads);
      CHECK_PASSES(check_close("threads", compile(f, {.slice_rows = 3})(x), exact, 1e-4));
    }
  }
}

TEST_CASE("kernel counts and arena sizes of the zoo's training steps") {
  struct Pin {
    const char* model;
    int64_t width;
    Shape example;
    int kernels;
    double arena_megabytes;
    const char* loss = "mdsm";
  };
  const ThreadCount threads(2);
  for (const Pin& pin :
       {Pin{"mlp", 128, {2}, 171, 1.8}, Pin{"resnet6", 16, {32, 32, 1}, 318, 44.7},
        Pin{"resnet12", 16, {32, 32, 1}, 486, 69.7}, Pin{"resnet18", 16, {32, 32, 3}, 654, 99.4},
        Pin{"resnet34", 8, {28, 28, 1}, 1050, 79.7}, Pin{"unet", 16, {28, 28, 1}, 710, 39.8, "ncdsm"},
        Pin{"convnet", 16, {32, 32, 1}, 174, 4.0}, Pin{"mlp", 128, {8}, 206, 2.9, "ssm-vr"}}) {
    INFO(std::string(pin.model));
    const Dataset data(uniform(pin.example.inserted(0, 128), Key(0)));
    Trainer trainer({.model = pin.model, .width = pin.width, .loss = pin.loss, .batch = 128}, data);
    trainer.step();
    CHECK(trainer.stats().kernels == pin.kernels);
    CHECK(static_cast<double>(trainer.stats().arena_bytes) / 1e6 == near(pin.arena_megabytes, 0.05));
  }
}

TEST_CASE("training repeats bit for bit") {
  const Dataset data(uniform({50, 16, 16, 1}, Key(0)));
  const auto train = [&] {
    Trainer trainer({.model = "resnet6", .batch = 37}, data);
    for (int step = 0; step < 5; ++step) trainer.step();
    const Variables weights = trainer.model().parameters.variables();
    return Tensors(weights.begin(), weights.end());
  };
  const ThreadCount threads(4);
  CHECK_PASSES(check_close("weights", train(), train(), 0));
}

TEST_CASE("folded pooling is pooling") {
  for (const int64_t size : {1, 3, 5}) {
    const Conv2d conv(Parameters(Key(0)), 6, 7, size);
    for (const Shape& shape : {Shape{2, 8, 6, 6}, Shape{1, 7, 9, 6}}) {
      const Tensor x = normal(shape, Key(1));
      CHECK_CLOSE(conv.pooled(x), mean_pool2d(conv(x), 2), 1e-5);
    }
  }
}

TEST_CASE("parameters are named by where they were made") {
  const Model model({"resnet6", {28, 28, 1}, 4}, Parameters(Key(0)));
  const NamedTensors weights = model.parameters.values();
  CHECK(weights.at("stem.weight").shape() == Shape{4, 3, 3, 1});
  CHECK(weights.at("blocks.2.conv2.weight").shape() == Shape{32, 3, 3, 16});
  CHECK(weights.at("head.square.weight").shape() == Shape{1, 4 * 4 * 32});
  CHECK_FALSE(weights.contains("blocks.0.conv1.bias"));
  CHECK_REFUSED((model.parameters / "stem").add("bias", zeros({4})), "two parameters are named 'stem.bias'");
}

TEST_CASE("an energy returns one number per example") {
  const Tensor x = ones({3, 2});
  CHECK(Energy([](const Tensor& y) { return sum(y, 1, Keep::dims); })(x).shape() == Shape{3});
  CHECK_REFUSED(Energy([](const Tensor& y) { return sum(y); })(x),
                "shape [3], but this one returned shape []");
  CHECK_REFUSED(Energy([](const Tensor& y) { return y; })(x), "returned shape [3, 2]");
}

TEST_CASE("impossible architectures are refused by name") {
  const auto build = [](const Architecture& architecture) { return Model(architecture, Parameters(Key(0))); };
  CHECK_REFUSED(build({"resnet7", {8, 8, 1}}), "unknown model 'resnet7': choose from mlp, resnet6");
  CHECK_REFUSED(build({"resnet6", {5}}), "resnet6 needs images");
  CHECK_REFUSED(build({"mlp", {5}, 0}), "`width` must be");
  CHECK_REFUSED(build({"mlp", {5}, 4, 1, {{"head", "cubic"}}}), "unknown head 'cubic'");
  CHECK_REFUSED(build({.name = "resnet6", .example = {8, 8, 1}, .options = {{"attention", true}}}),
                "`attention` does not apply: it is an option of unet, not of resnet6");
  CHECK_REFUSED(build({.name = "unet", .example = {8, 8, 1}, .options = {{"groups", 5}}}),
                "cannot be divided into 5 groups");
  CHECK_REFUSED(register_energy(registered_energies()[0]), "already registered");
}

}  // namespace
}  // namespace lehr::testing
