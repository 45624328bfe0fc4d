#include <lehr/benchmarks/measure.h>
#include <lehr/lehr.h>
#include <lehr/ops/profile.h>

#include <sstream>

namespace lehr {
namespace {

std::pair<Recipe, Shape> parse_case(const std::string& name) {
  Recipe recipe{.steps = 1'000'000, .lr = 1e-4};
  Shape example;
  std::istringstream text(name);
  char separator = 0;
  std::getline(text, recipe.model, ':') >> recipe.width >> separator;
  for (int64_t size = 0; text >> size >> separator;) {
    example.push_back(size);
    if (separator != 'x') break;
  }
  require(text >> recipe.batch && (text.eof() || (text.get() == ':' && text >> recipe.loss)),
          "'{}' is not a case such as resnet12:16:32x32x1:128 or mlp:128:36:128:ssm", name);
  if (recipe.model == "unet") recipe.depth = 4;
  if (recipe.model == "convnet") recipe.depth = 6;
  return {recipe, example};
}

Measurement measure(const std::string& name, const std::string& work, const std::function<void()>& call,
                    double budget, const Tensor& result) {
  const double seconds = time_call(call, budget);
  const Profile profile;
  call();
  return {name, work, seconds, profile.flops(), 0, excerpt_of(result)};
}

}  // namespace

std::vector<Measurement> measure_steps(const std::string& name, double budget) {
  const auto [recipe, example] = parse_case(name);
  recipe.check();
  const Generator generator(0);
  const Dataset data(uniform(example.inserted(0, 2 * recipe.batch), generator.next()));
  std::optional<Trainer> trainer(std::in_place, recipe, data);
  // Devices are compared after one step, since they fit different numbers of steps into the budget.
  trainer->step();
  const StepReport first = trainer->report();
  const Model model = trainer->model();
  const Measurement training =
      measure(name, "train", [&] { trainer->step(); }, budget, tensor({first.loss, first.gradient_norm}));
  trainer->check_health();

  trainer.reset();
  const auto step = compile([&](const Tensor& x, const Tensor& temperature) {
    return langevin_step(model.energy, x, kLangevinStepSize, temperature, generator.next());
  });
  Tensor x = data.rows(0, recipe.batch);
  const Tensor gradient =
      compile([&](const Tensor& y) { return model.energy.at_noise(kSigma0).gradient(y); })(x);
  return {training, measure(name, "langevin", [&] { x = step(x, scalar(1)); }, budget, gradient)};
}

}  // namespace lehr
