#include <lehr/train/optim/optimizer.h>

#include <lehr/autodiff/functions.h>

#include <cmath>

namespace lehr {

void check_decay(const char* name, double decay) {
  require(decay >= 0 && decay < 1, "`{}` must be at least 0 and below 1, not {}", name, decay);
}

Optimizer::Optimizer(const Parameters& parameters, Rule rule, const OptimizerOptions& options)
    : rule_(std::move(rule)),
      options_(options),
      steps_(scalar(0, DType::i64)),
      healthy_(scalar(1, DType::boolean)) {
  require(!parameters.names().empty(), "there is nothing to train: the model has no parameters");
  require(options.clip >= 0, "`clip` must not be negative, but is {}", options.clip);
  require(options.weight_decay >= 0 && std::isfinite(options.weight_decay),
          "`weight-decay` must not be negative, but is {}", options.weight_decay);
  check_decay("average", options.average);
  for (size_t i = 0; i < parameters.names().size(); ++i) {
    const Variable& weight = parameters.variables()[i];
    slots_.push_back({parameters.names()[i], weight, Variable(weight.value())});
    while (slots_.back().moments.size() < rule_.moments.size())
      slots_.back().moments.emplace_back(zeros_like(weight));
  }
}

Tensor Optimizer::update(const ValueAnd<Tensors>& loss, const Tensor& rate) const {
  const Tensors& gradients = loss.gradient;
  require(gradients.size() == slots_.size(), "update: there are {} weights but {} gradients", slots_.size(),
          gradients.size());
  const auto [clip, most_decay, weight_decay] = options_;
  const DType dtype = slots_[0].weight.spec().dtype;

  Tensors squares;
  for (size_t i = 0; i < slots_.size(); ++i) {
    require(gradients[i].spec() == slots_[i].weight.spec(), "update: '{}' is {} but its gradient is {}",
            slots_[i].name, slots_[i].weight.spec(), gradients[i].spec());
    squares.push_back(squared_norm(gradients[i]));
  }
  Tensor norm = sqrt(sum(stack(squares, 0)));
  const Tensor healthy = healthy_.value() & is_finite(norm) & is_finite(reshape(loss.value, {}));
  const Tensor shrink = clip > 0 && std::isfinite(clip) ? clip / maximum(norm, clip) : ones_like(norm);
  const Tensor t = cast(steps_, DType::f64) + 1;
  const Tensor pull = cast(1 - minimum(t / (t + 9), most_decay), dtype);

  const auto advance = [&](const Variable& variable, const Tensor& next) {
    variable.assign(where(healthy, next, variable));
  };
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    Tensors moments(slot.moments.begin(), slot.moments.end());
    Tensor step = rule_.step(shrink * gradients[i], moments, t, cast(rate, DType::f64));
    if (weight_decay > 0) step = step + cast(weight_decay * rate, dtype) * slot.weight;
    for (size_t k = 0; k < moments.size(); ++k) advance(slot.moments[k], moments[k]);
    advance(slot.weight, slot.weight - step);
    advance(slot.average, slot.average + pull * (slot.weight - slot.average));
  }
  steps_.assign(steps_ + healthy);
  healthy_.assign(healthy);
  return norm;
}

NamedTensors Optimizer::averaged_weights() const {
  NamedTensors weights;
  for (const Slot& slot : slots_) weights[slot.name] = slot.average;
  return weights;
}

std::map<std::string, Variable> Optimizer::state() const {
  std::map<std::string, Variable> variables = {{"steps", steps_}};
  for (const Slot& slot : slots_) {
    variables.insert({{"weight." + slot.name, slot.weight}, {"average." + slot.name, slot.average}});
    for (size_t k = 0; k < slot.moments.size(); ++k)
      variables.emplace(rule_.moments[k] + "." + slot.name, slot.moments[k]);
  }
  return variables;
}

}  // namespace lehr
