#include <lehr/train/run/trainer.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/files/model_file.h>
#include <lehr/ops/evaluate.h>
#include <lehr/train/optim/schedule.h>

#include <cmath>

namespace lehr {
namespace {

// What each key folded from the seed is for.
constexpr int64_t kWeights = 0;
constexpr int64_t kNoise = 1;

Recipe checked(const Recipe& recipe) {
  recipe.check();
  return recipe;
}

CosineSchedule schedule_of(const Recipe& recipe) {
  return {recipe.lr, std::min(recipe.warmup, recipe.steps / 2), recipe.steps};
}

Model first_model(const Recipe& recipe, const Dataset& data, const Key& key) {
  const Architecture wanted = recipe.architecture(data.example());
  if (recipe.init.empty()) {
    Model model(wanted, Parameters(key));
    model.units = data.units();
    return model;
  }
  Model model = load_model(recipe.init);
  const auto describe = [](const Architecture& a) {
    return fmt::format("{} of width {} and depth {} with a {} head, on {}", a.name, a.width, a.depth, a.head,
                       a.example);
  };
  require(describe(model.architecture) == describe(wanted), "{} is a {}, so it cannot start a {}",
          recipe.init, describe(model.architecture), describe(wanted));
  // The weights only make sense under the standardisation that they were trained with.
  const Units earlier = std::exchange(model.units, data.units());
  if (earlier.shift.defined()) {
    model.units.shift = where(earlier.scale > 0, earlier.shift, model.units.shift);
    model.units.scale = where(earlier.scale > 0, earlier.scale, model.units.scale);
  }
  if (!earlier.columns.empty()) model.units.columns = earlier.columns;
  return model;
}

// On the host, so that it computes no op.
bool all_finite(const Tensor& tensor) {
  return std::ranges::all_of(tensor.values<float>(), [](float value) { return std::isfinite(value); });
}

}  // namespace

Trainer::Trainer(const Recipe& recipe, const Dataset& data, const CompileOptions& options)
    : recipe_(checked(recipe)),
      key_(recipe.seed),
      model_(first_model(recipe, data, key_.fold(kWeights))),
      adam_(model_.parameters, {.clip = recipe.clip, .average = recipe.average}),
      batches_(std::make_unique<Batches>(data, recipe.batch, recipe.seed, recipe.flip)),
      loss_total_(scalar(0)),
      loss_count_(scalar(0)),
      gradient_norm_(scalar(0)),
      step_([this](const Tensor& batch) { learn_from(batch); }, options) {
  model_.highest_sigma = recipe.sigma_max;
  model_.single_sigma = recipe.loss == "dsm" ? std::optional(recipe.sigma_min) : std::nullopt;
}

ValueAnd<Tensors> Trainer::loss_on(const Tensor& batch) const {
  const Objective objective = recipe_.objective();
  const Key key = key_.fold(kNoise).fold(adam_.steps());
  return value_and_grad([&] { return objective(model_.energy, model_.units.encode(batch), key); },
                        model_.parameters.variables());
}

void Trainer::learn_from(const Tensor& batch) const {
  const Tensor done = adam_.steps();
  const ValueAnd<Tensors> loss = loss_on(batch);
  gradient_norm_.assign(adam_.update(loss, schedule_of(recipe_)(done)));
  loss_total_.assign(loss_total_ + loss.value);
  loss_count_.assign(loss_count_ + 1);
}

void Trainer::step() {
  step_(batches_->examples(steps_done_));
  ++steps_done_;
}

// Adam has stood still since the bad step, so the weights and the noise are as they were then.
std::string Trainer::first_non_finite_op(int64_t step) const {
  const OpObserver observer([](Op op, std::span<const Tensor> inputs, const Tensor& output) {
    if (all_finite(output)) return;
    require(std::ranges::all_of(inputs, all_finite), "a weight had overflowed before it reached {}",
            name_of(op));
    fail("the first op to make such a value is {}, of shape {}", name_of(op), output.shape());
  });
  try {
    loss_on(batches_->examples(step));
  } catch (const Error& found) {
    return found.what();
  }
  return "every op is finite, but the gradients' norm overflows";
}

void Trainer::check_health() const {
  const int64_t applied = adam_.steps().values<int64_t>()[0];
  if (applied == steps_done_) return;
  fail(
      "training diverged: the loss or its gradient was not finite at step {}. In a replay, {}. Try a lower "
      "--lr",
      applied + 1, first_non_finite_op(applied));
}

StepReport Trainer::report() {
  check_health();
  const StepReport report{steps_done_, (loss_total_ / loss_count_).item(), gradient_norm_.value().item(),
                          schedule_of(recipe_)(adam_.steps() - 1).item()};
  loss_total_.assign(zeros_like(loss_total_));
  loss_count_.assign(zeros_like(loss_count_));
  return report;
}

Model Trainer::model() const {
  Model averaged(model_.architecture, Parameters(adam_.averaged_weights()));
  averaged.units = model_.units;
  averaged.highest_sigma = model_.highest_sigma;
  averaged.single_sigma = model_.single_sigma;
  return averaged;
}

std::map<std::string, Variable> Trainer::variables() const {
  std::map<std::string, Variable> all = adam_.state();
  all.insert({{"loss_total", loss_total_}, {"loss_count", loss_count_}});
  return all;
}

NamedTensors Trainer::state() const {
  check_health();
  const auto all = variables();
  for (const auto& [name, variable] : all) {
    require(all_finite(variable), "training diverged: {} had overflowed by step {}. Try a lower --lr", name,
            steps_done_);
  }
  return {all.begin(), all.end()};
}

void Trainer::restore(const NamedTensors& saved) {
  for (const auto& [name, variable] : variables())
    variable.assign(find_tensor(saved, name, variable.spec().shape));
  steps_done_ = adam_.steps().values<int64_t>()[0];
  require(steps_done_ >= 0, "the step count {} is damaged", steps_done_);
}

}  // namespace lehr
