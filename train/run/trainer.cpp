#include <lehr/train/run/trainer.h>

#include <lehr/autodiff/functions.h>
#include <lehr/ops/evaluate.h>
#include <lehr/ops/memory_limit.h>
#include <lehr/train/eval/normalisation.h>
#include <lehr/train/optim/schedule.h>
#include <lehr/train/run/first_model.h>

#include <cmath>

namespace lehr {
namespace {

// What each key folded from the seed is for.
constexpr int64_t kWeights = 0;
constexpr int64_t kNoise = 1;
constexpr int64_t kHiddenLabels = 2;
constexpr int64_t kObjective = 3;
constexpr int64_t kStandIns = 4;
constexpr int64_t kDequantisation = -1;
constexpr int64_t kGaps = -2;

Recipe checked(const Recipe& recipe) {
  recipe.check();
  require(recipe.batch >= ranks().count, "a batch of {} cannot be shared by {} ranks", recipe.batch,
          ranks().count);
  return recipe;
}

Model on_base(Model model, const BaseDensity& base) {
  if (!base.defined()) return model;
  model.architecture.base = base;
  model.architecture.base.trust = 1;
  return model.with_weights(model.parameters.values());
}

CosineSchedule schedule_of(const Recipe& recipe) {
  return {recipe.lr, std::min(recipe.warmup, recipe.steps / 2), recipe.steps};
}

std::vector<Shape> shapes_of_terms(const Parameters& weights, const Parameters& objective_state) {
  std::vector<Shape> shapes = {Shape{}};
  for (const Parameters* parameters : {&weights, &objective_state}) {
    for (const Variable& variable : parameters->variables()) shapes.push_back(variable.spec().shape);
  }
  return shapes;
}

// Some of the rows that `held` stands for, and then the place of the first in the whole batch.
Tensors part_of(Tensors batch, Rows held, Rows part) {
  for (Tensor& rows : batch)
    rows = slice(rows, 0, part.first - held.first, part.first - held.first + part.count);
  batch.push_back(scalar(static_cast<double>(part.first), DType::i64));
  return batch;
}

// A constant that is not dequantised has no density, so a loss that adds no noise would chase it and neglect
// the other columns.
Tensor columns_without_density(const Model& model) {
  std::vector<bool> slots;
  for (const Feature& feature : model.units.features)
    slots.insert(slots.end(), feature.slots(), feature.kind == ColumnKind::constant && feature.blur() == 0);
  if (density_noise(model.parametrization) > 0 || std::ranges::count(slots, true) == 0) return {};
  return Tensor::from(slots, {std::ssize(slots)});
}

// On the host, so that it computes no op.
bool all_finite(const Tensor& tensor) {
  return std::ranges::all_of(tensor.values<float>(), [](float value) { return std::isfinite(value); });
}

}  // namespace

Trainer::Trainer(const Recipe& recipe, const Dataset& data, const CompileOptions& options, RunContext context)
    : recipe_(checked(recipe)),
      data_(data),
      validation_(std::move(context.validation)),
      key_(recipe.seed),
      model_(on_base(first_model(recipe, data, key_.fold(kWeights)), context.base)),
      labels_(labels_for(model_, recipe, data)),
      replaced_columns_(columns_without_density(model_)),
      optimizer_(recipe.optimizer_for(model_.parameters)),
      objective_state_(key_.fold(kObjective)),
      objective_(find_objective(recipe.loss).build(recipe.objective_settings(model_), objective_state_)),
      rows_(own_rows(recipe.batch)),
      parts_(std::min(recipe.accumulate, rows_.count)),
      batches_(std::make_unique<Batches>(data, recipe.batch, recipe.seed, recipe.flip, rows_)),
      gap_draws_(data.complete().size() < data.size() ? std::make_unique<GapDraws>(model_, data.size())
                                                      : nullptr),
      buckets_(shapes_of_terms(model_.parameters, objective_state_)),
      loss_total_(scalar(0)),
      loss_count_(scalar(0)),
      gradient_norm_(scalar(0)),
      whole_step_([this](const Tensors& batch) { update(loss_and_gradients(batch, std::nullopt)); }, options),
      part_step_(
          [this](const Tensors& part) {
            return buckets_.pack(loss_and_gradients(part, Key::Part{part.back(), recipe_.batch}));
          },
          options),
      update_step_([this](const Tensors& sums) { update(buckets_.unpack(sums)); }, options) {}

Model Trainer::model() const { return normalised(model_to_sample(), data_, validation_); }

Model Trainer::model_to_sample() const {
  return model_.with_weights(stopped_early() ? best_ : averaged_weights());
}

// A network can memorise a small table within seconds. An objective with a state is validated by another
// loss, which is no ground for stopping.
void Trainer::validate(double loss) {
  if (data_.is_images() || !objective_state_.names().empty()) return;
  latest_loss_ = loss;
  if (!best_.empty() && !(loss < best_loss_)) return;
  best_ = averaged_weights();
  best_loss_ = loss;
  best_step_ = steps_done_;
}

std::optional<int64_t> Trainer::stopped_early() const {
  constexpr double kClearlyWorse = 0.02;
  return latest_loss_ > best_loss_ + kClearlyWorse * std::abs(best_loss_) ? std::optional(best_step_)
                                                                          : std::nullopt;
}

Tensors Trainer::batch_for(Batches& batches, Rows rows, int64_t step) const {
  Tensors batch = {batches.examples(step)};
  if (gap_draws_) {
    const Key::Part part{scalar(static_cast<double>(rows.first), DType::i64), recipe_.batch};
    batch[0] =
        gap_draws_->filled(batch[0], batches.indices(step), key_.fold(kGaps).fold(step).for_part(part));
  }
  if (!labels_.empty()) batch.push_back(batches.labels(step));
  return batch;
}

Tensors Trainer::loss_and_gradients(const Tensors& batch, const std::optional<Key::Part>& part) const {
  const auto key_for = [&](int64_t purpose) {
    const Key key = key_.fold(purpose).fold(optimizer_.steps());
    return part ? key.for_part(*part) : key;
  };
  // Noise never takes data far, but an objective's own chains go wherever the energy falls.
  Energy energy = density_noise(model_.parametrization) == 0 && !objective_state_.names().empty()
                      ? model_.confined_energy()
                      : model_.energy;
  if (!labels_.empty()) {
    const Tensor hidden = uniform(batch[1].shape(), key_for(kHiddenLabels)) < recipe_.label_dropout;
    energy = energy.of_class(where(hidden, -1, take(Tensor::from(labels_, {std::ssize(labels_)}), batch[1])));
  }
  Tensor clean = model_.units.encode(batch[0], key_for(kDequantisation));
  if (replaced_columns_.defined())
    clean = where(replaced_columns_, normal_like(clean, key_for(kStandIns)), clean);
  const Variables& state = objective_state_.variables();
  const Tensors before(state.begin(), state.end());
  const double share = static_cast<double>(batch[0].size(0)) / static_cast<double>(recipe_.batch);
  auto [loss, terms] = value_and_grad([&] { return share * objective_(energy, clean, key_for(kNoise)); },
                                      model_.parameters.variables());
  terms.insert(terms.begin(), reshape(loss, {}));
  for (size_t i = 0; i < state.size(); ++i) {
    terms.push_back(state[i] - before[i]);
    state[i].assign(before[i]);
  }
  return terms;
}

void Trainer::update(const Tensors& terms) const {
  auto change = terms.begin() + 1 + std::ssize(model_.parameters.variables());
  const Tensor rate = schedule_of(recipe_)(optimizer_.steps());
  gradient_norm_.assign(optimizer_.update({terms[0], Tensors(terms.begin() + 1, change)}, rate));
  for (const Variable& state : objective_state_.variables())
    state.assign(state + where(optimizer_.is_healthy(), *change++, 0));
  loss_total_.assign(loss_total_ + terms[0]);
  loss_count_.assign(loss_count_ + 1);
}

Tensors Trainer::summed_over_parts(const Tensors& batch) const {
  Tensors sums = part_step_(part_of(batch, rows_, rows_.part(0, parts_)));
  for (int64_t part = 1; part < parts_; ++part) {
    const Tensors terms = part_step_(part_of(batch, rows_, rows_.part(part, parts_)));
    for (size_t i = 0; i < sums.size(); ++i) sums[i] = sums[i] + terms[i];
  }
  return sums;
}

void Trainer::step() {
  const Tensors batch = batch_for(*batches_, rows_, steps_done_);
  Tensors sums;
  try {
    if (parts_ == 1 && ranks().count == 1) {
      whole_step_(batch);
    } else {
      sums = summed_over_parts(batch);
    }
  } catch (const OutOfMemory&) {
    if (parts_ == rows_.count) throw;
    parts_ = std::min(2 * parts_, rows_.count);
    return step();
  }
  if (!sums.empty()) update_step_(sum_over_ranks(sums));
  ++steps_done_;
}

// The optimiser has stood still since the bad step, so the weights and the noise are as they were then.
std::string Trainer::first_non_finite_op(int64_t step) const {
  const Rows all{0, recipe_.batch};
  Batches batches(data_, recipe_.batch, recipe_.seed, recipe_.flip);
  const Tensors batch = batch_for(batches, all, step);
  const OpObserver observer([](Op op, std::span<const Tensor> inputs, const Tensor& output) {
    if (all_finite(output)) return;
    require(std::ranges::all_of(inputs, all_finite), "a weight had overflowed before it reached {}",
            name_of(op));
    fail("the first op to make such a value is {}, of shape {}", name_of(op), output.shape());
  });
  try {
    const int64_t parts = std::min(all.count, parts_ * ranks().count);
    for (int64_t index = 0; index < parts; ++index) {
      const Tensors part = part_of(batch, all, all.part(index, parts));
      loss_and_gradients(part, Key::Part{part.back(), all.count});
    }
  } catch (const Error& found) {
    return found.what();
  }
  return "every op is finite, but the gradients' norm overflows";
}

void Trainer::check_health() const {
  const int64_t applied = optimizer_.steps().values<int64_t>()[0];
  if (applied == steps_done_) return;
  fail(
      "training diverged: the loss or its gradient was not finite at step {}. In a replay, {}. Try a lower "
      "`lr`",
      applied + 1, first_non_finite_op(applied));
}

StepReport Trainer::report() {
  check_health();
  const StepReport report{steps_done_, (loss_total_ / loss_count_).item(), gradient_norm_.value().item(),
                          schedule_of(recipe_)(optimizer_.steps() - 1).item()};
  loss_total_.assign(zeros_like(loss_total_));
  loss_count_.assign(zeros_like(loss_count_));
  return report;
}

std::map<std::string, Variable> Trainer::variables() const {
  std::map<std::string, Variable> all = optimizer_.state();
  all.insert({{"loss_total", loss_total_}, {"loss_count", loss_count_}});
  for (size_t i = 0; i < objective_state_.names().size(); ++i)
    all.emplace("objective." + objective_state_.names()[i], objective_state_.variables()[i]);
  return all;
}

NamedTensors Trainer::state() const {
  check_health();
  const auto all = variables();
  for (const auto& [name, variable] : all) {
    require(all_finite(variable), "training diverged: {} had overflowed by step {}. Try a lower `lr`", name,
            steps_done_);
  }
  NamedTensors saved(all.begin(), all.end());
  for (const auto& [name, weight] : best_) saved["best." + name] = weight;
  if (!best_.empty())
    saved["validation"] = tensor({best_loss_, latest_loss_, static_cast<double>(best_step_)}, DType::f64);
  return saved;
}

void Trainer::restore(const NamedTensors& saved) {
  for (const auto& [name, variable] : variables())
    variable.assign(find_tensor(saved, name, variable.spec().shape));
  steps_done_ = optimizer_.steps().values<int64_t>()[0];
  require(steps_done_ >= 0, "the step count {} is damaged", steps_done_);
  if (!saved.contains("validation")) return;
  const std::vector<double> record = find_tensor(saved, "validation", {3}).values();
  std::tie(best_loss_, latest_loss_, best_step_) = std::tuple(record[0], record[1], std::llround(record[2]));
  for (const auto& [name, weight] : averaged_weights())
    best_[name] = find_tensor(saved, "best." + name, weight.shape());
}

}  // namespace lehr
