#include <lehr/models/categorical.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/units.h>

#include <numbers>

namespace lehr {
namespace {

struct Levels {
  Levels(const Tensor& levels, DType dtype)
      : off(cast(slice(levels, 0, 0, 1), dtype)),
        on(cast(slice(levels, 0, 1, 2), dtype)),
        variance(square(cast(slice(levels, 0, 2, 3), dtype))) {}

  Tensor off;
  Tensor on;
  Tensor variance;
};

// How much likelier each value makes the slots than if all were off, in nats, as [N, G, V].
Tensor log_odds(const Tensor& raised, const Tensor& slots, const Levels& levels, const Tensor& variance) {
  const Tensor odds = (levels.on - levels.off) / variance * (slots - (levels.on + levels.off) / 2);
  const Tensor ends = broadcast_to(tensor({0, -1e30}, slots.dtype()), {slots.size(0), 2});
  return reshape(take(concat({odds, ends}, 1), reshape(raised, {-1}), 1),
                 raised.shape().inserted(0, slots.size(0)));
}

Tensor indices(const std::vector<int64_t>& places) { return Tensor::from(places, {std::ssize(places)}); }

}  // namespace

Tensor CategoricalSlots::continuous_part(const Tensor& rows) const {
  return any() ? take(rows, continuous, 1) : rows;
}

Tensor CategoricalSlots::joined(const Tensor& continuous_values, const Tensor& discrete_values) const {
  const Tensor places = concat({continuous, discrete}, 0);
  return scatter_add(zeros({discrete_values.size(0), places.size()}), unsqueeze(places, 0),
                     concat({continuous_values, discrete_values}, 1), 1);
}

Tensor CategoricalSlots::values_in(const Tensor& rows) const {
  const Levels own(levels, rows.dtype());
  return softmax(log_odds(raised, take(rows, discrete, 1), own, own.variance));
}

Tensor CategoricalSlots::slots_of(const Tensor& values) const {
  const Levels own(levels, values.dtype());
  const Tensor turns_on = cast(reshape(raised, {-1, 1}) == arange(discrete.size()), values.dtype());
  return own.off + (own.on - own.off) * matmul(flatten(values), turns_on);
}

Tensor CategoricalSlots::log_likelihood(const Tensor& rows, const Tensor& sigma,
                                        const Tensor& probabilities) const {
  const Levels own(levels, rows.dtype());
  const Tensor slots = take(rows, discrete, 1);
  const Tensor noisy = own.variance + square(sigma);
  const Tensor all_off =
      -sum(square(slots - own.off) / noisy + log(2 * std::numbers::pi * noisy), 1, Keep::dims) / 2;
  const Tensor odds = log_odds(raised, slots, own, noisy);
  const Tensor top = stop_gradient(max(odds, 2, Keep::dims));
  const Tensor mixed =
      matmul(transpose(exp(odds - top), {1, 0, 2}), transpose(cast(probabilities, rows.dtype()), {1, 2, 0}));
  return all_off + sum(top, 1) + sum(log(mixed), 0);
}

// By the Gumbel-max trick.
Tensor CategoricalSlots::draw(int64_t count, double sigma, const Tensor& probabilities,
                              const Key& key) const {
  const Tensor race = log(probabilities) - log(-log(uniform(raised.shape().inserted(0, count), key.fold(0))));
  const Tensor clean = slots_of(cast(argmax(race, 2, Keep::dims) == arange(raised.size(1)), DType::f32));
  return clean + sqrt(Levels(levels, DType::f32).variance + sigma * sigma) * normal_like(clean, key.fold(1));
}

CategoricalSlots categorical_slots(const Units& units) {
  std::vector<int64_t> continuous;
  std::vector<int64_t> discrete;
  std::vector<double> levels;
  std::vector<std::vector<int64_t>> groups;  // −1 for a value that turns nothing on
  for (int64_t place = 0; const Feature& feature : units.features) {
    const bool is_flag = feature.kind == ColumnKind::flag && feature.codes.size() == 2;
    if (!is_flag && feature.kind != ColumnKind::category) {
      continuous.push_back(place++);
      continue;
    }
    groups.emplace_back(is_flag ? 1 : 0, -1);
    for (int64_t slot = 0; slot < feature.slots(); ++slot) {
      groups.back().push_back(std::ssize(discrete));
      discrete.push_back(place++);
      for (const double value : {is_flag ? feature.codes[0] : 0, is_flag ? feature.codes[1] : 1})
        levels.push_back((value - feature.shift_of(slot)) / feature.scale_of(slot));
      levels.push_back(feature.blur() / feature.scale_of(slot));
    }
  }
  if (groups.empty()) return {};
  const auto count = std::ssize(discrete);
  const size_t widest = std::ranges::max(groups, {}, &std::vector<int64_t>::size).size();
  std::vector<int64_t> raised;
  for (std::vector<int64_t>& group : groups) {
    std::ranges::replace(group, -1, count);
    group.resize(widest, count + 1);
    raised.insert(raised.end(), group.begin(), group.end());
  }
  return {indices(continuous), indices(discrete), reshape(indices(raised), {std::ssize(groups), -1}),
          transpose(tensor(levels, {count, 3}))};
}

}  // namespace lehr
