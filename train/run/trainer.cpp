#include <lehr/train/run/trainer.h>

#include <lehr/autodiff/functions.h>
#include <lehr/train/optim/schedule.h>

namespace lehr {
namespace {

// What each key folded from the seed is for.
constexpr int64_t kWeights = 0;
constexpr int64_t kNoise = 1;

const Recipe& checked(const Recipe& recipe) {
  recipe.check();
  return recipe;
}

CosineSchedule schedule_of(const Recipe& recipe) {
  return {recipe.lr, std::min(recipe.warmup, recipe.steps / 2), recipe.steps};
}

}  // namespace

Trainer::Trainer(const Recipe& recipe, const Dataset& data, const CompileOptions& options)
    : data_(data),
      recipe_(checked(recipe)),
      key_(recipe.seed),
      model_(recipe.architecture(data.example()), Parameters(key_.fold(kWeights))),
      adam_(model_.parameters, {.clip = recipe.clip, .average = recipe.average}),
      shuffle_(data.size(), recipe.batch, recipe.seed),
      loss_total_(scalar(0)),
      loss_count_(scalar(0)),
      gradient_norm_(scalar(0)),
      step_([this](const Tensor& batch) { learn_from(batch); }, options) {
  model_.units = data.units();
  if (recipe.loss == "dsm") model_.single_sigma = recipe.sigma_min;
}

void Trainer::learn_from(const Tensor& batch) const {
  const Tensor done = adam_.steps();
  const Objective objective = recipe_.objective();
  const ValueAnd<Tensors> loss = value_and_grad(
      [&] { return objective(model_.energy, model_.units.encode(batch), key_.fold(kNoise).fold(done)); },
      model_.parameters.variables());
  gradient_norm_.assign(adam_.update(loss, schedule_of(recipe_)(done)));
  loss_total_.assign(loss_total_ + loss.value);
  loss_count_.assign(loss_count_ + 1);
}

void Trainer::step() {
  step_(data_.batch(shuffle_.indices(steps_done_)));
  ++steps_done_;
}

void Trainer::check_health() const {
  const int64_t applied = adam_.steps().values<int64_t>()[0];
  require(applied == steps_done_,
          "training diverged: the loss or its gradient was not finite at step {}. Try a lower --lr",
          applied + 1);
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
  return {all.begin(), all.end()};
}

void Trainer::restore(const NamedTensors& saved) {
  for (const auto& [name, variable] : variables())
    variable.assign(find_tensor(saved, name, variable.spec().shape));
  steps_done_ = adam_.steps().values<int64_t>()[0];
  require(steps_done_ >= 0, "the step count {} is damaged", steps_done_);
}

}  // namespace lehr
