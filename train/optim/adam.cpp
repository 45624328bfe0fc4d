#include <lehr/train/optim/adam.h>

#include <lehr/autodiff/functions.h>

namespace lehr {

Adam::Adam(const Parameters& parameters, const AdamOptions& options)
    : options_(options), steps_(scalar(0, DType::i64)), healthy_(scalar(1, DType::boolean)) {
  require(!parameters.names().empty(), "there is nothing to train: the model has no parameters");
  require(options.clip >= 0, "clip must not be negative, but is {}", options.clip);
  for (const double decay : {options.beta1, options.beta2, options.average}) {
    require(decay >= 0 && decay < 1, "a decay (average, beta1, beta2) must be at least 0 and below 1, not {}",
            decay);
  }
  for (size_t i = 0; i < parameters.names().size(); ++i) {
    const Variable& weight = parameters.variables()[i];
    slots_.push_back({parameters.names()[i], weight, Variable(zeros_like(weight)),
                      Variable(zeros_like(weight)), Variable(weight.value())});
  }
}

Tensor Adam::update(const ValueAnd<Tensors>& loss, const Tensor& rate) const {
  const Tensors& gradients = loss.gradient;
  require(gradients.size() == slots_.size(), "Adam: there are {} weights but {} gradients", slots_.size(),
          gradients.size());
  const auto [beta1, beta2, epsilon, clip, most_decay] = options_;
  const auto as_weight = [&](const Tensor& x) { return cast(x, slots_[0].weight.spec().dtype); };

  Tensors squares;
  for (size_t i = 0; i < slots_.size(); ++i) {
    require(gradients[i].spec() == slots_[i].weight.spec(), "Adam: '{}' is {} but its gradient is {}",
            slots_[i].name, slots_[i].weight.spec(), gradients[i].spec());
    squares.push_back(squared_norm(gradients[i]));
  }
  Tensor norm = sqrt(sum(stack(squares, 0)));
  const Tensor healthy = healthy_.value() & is_finite(norm) & is_finite(reshape(loss.value, {}));
  const Tensor shrink = clip > 0 ? clip / maximum(norm, clip) : ones_like(norm);

  // Both bias corrections fold into two scalars.
  const Tensor t = cast(steps_, DType::f64) + 1;
  const Tensor square_correction = sqrt(1 - pow(beta2, t));
  const Tensor step_size = as_weight(cast(rate, DType::f64) * square_correction / (1 - pow(beta1, t)));
  const Tensor floor = as_weight(epsilon * square_correction);
  const Tensor pull = as_weight(1 - minimum(t / (t + 9), most_decay));

  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    const auto advance = [&](const Variable& variable, const Tensor& next) {
      variable.assign(where(healthy, next, variable));
    };
    const Tensor g = shrink * gradients[i];
    advance(slot.mean, beta1 * slot.mean + (1 - beta1) * g);
    advance(slot.square, beta2 * slot.square + (1 - beta2) * square(g));
    advance(slot.weight, slot.weight - step_size * slot.mean / (sqrt(slot.square) + floor));
    advance(slot.average, slot.average + pull * (slot.weight - slot.average));
  }
  steps_.assign(steps_ + healthy);
  healthy_.assign(healthy);
  return norm;
}

NamedTensors Adam::averaged_weights() const {
  NamedTensors weights;
  for (const Slot& slot : slots_) weights[slot.name] = slot.average;
  return weights;
}

std::map<std::string, Variable> Adam::state() const {
  std::map<std::string, Variable> variables = {{"steps", steps_}};
  for (const Slot& slot : slots_) {
    variables.insert({{"weight." + slot.name, slot.weight},
                      {"mean." + slot.name, slot.mean},
                      {"square." + slot.name, slot.square},
                      {"average." + slot.name, slot.average}});
  }
  return variables;
}

}  // namespace lehr
