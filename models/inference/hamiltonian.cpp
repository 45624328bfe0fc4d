#include <lehr/models/inference/hamiltonian.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/inference/effective_size.h>

namespace lehr {
namespace {

constexpr double kFirstStepSize = 0.1;

// The energy and the first few coordinates of the first few chains, as [chains, quantities].
Tensor watched(const ChainState& state) {
  const Tensor rows = flatten(state.x);
  const Tensor quantities =
      concat({unsqueeze(state.energy, 1), slice(rows, 1, 0, std::min<int64_t>(rows.size(1), 7))}, 1);
  return slice(quantities, 0, 0, std::min<int64_t>(rows.size(0), 64));
}

}  // namespace

ChainState ChainState::at(const Energy& energy, const Tensor& x) {
  const auto [value, slope] = energy.with_gradient(x);
  return {x, value, slope};
}

ChainState hamiltonian_move(const Energy& energy, const ChainState& from, const Tensor& step_size,
                            int leapfrogs, const Key& key) {
  const Shape chains{from.x.size(0)};
  const auto kinetic = [](const Tensor& p) { return squared_norm(p, feature_axes(p)) / 2; };
  // A path of fixed length can keep returning to where it began.
  const Tensor h = per_example(step_size * (0.5 + uniform(chains, key.fold(0), from.x.dtype())), from.x);
  const Tensor first_momentum = normal_like(from.x, key.fold(1));

  ChainState to = from;
  Tensor momentum = first_momentum;
  for (int leap = 0; leap < leapfrogs; ++leap) {
    momentum = momentum - h / 2 * to.slope;
    to = ChainState::at(energy, to.x + h * momentum);
    momentum = momentum - h / 2 * to.slope;
  }

  const Tensor gain = (from.energy - to.energy) + (kinetic(first_momentum) - kinetic(momentum));
  const Tensor chance = where(is_finite(gain), exp(minimum(gain, 0)), 0);
  const Tensor accepted = uniform(chains, key.fold(2), from.x.dtype()) < chance;
  const auto choose = [&](const Tensor& a, const Tensor& b) { return where(per_example(accepted, a), a, b); };
  return {choose(to.x, from.x), choose(to.energy, from.energy), choose(to.slope, from.slope), chance};
}

Tensor adapted_step_size(const Tensor& step_size, const Tensor& acceptance, int leapfrogs,
                         const Tensor& gain) {
  return step_size * exp(gain * (acceptance - (leapfrogs == 1 ? 0.574 : 0.7)));
}

Chains hamiltonian(const Bridge& bridge, Tensor start, int64_t steps, int leapfrogs, const Key& key,
                   const OnProgress& on_progress) {
  constexpr int64_t kMostWatchedSteps = 2000;
  require(leapfrogs >= 1 && leapfrogs <= 100, "the leapfrog steps must be from 1 to 100, not {}", leapfrogs);
  require(steps >= 1, "there must be at least 1 step, not {}", steps);
  const int64_t crossing = 2 * steps / 5;
  const int64_t adapting = 3 * steps / 5;
  const Generator generator(key);
  const Variable step_size(full({start.size(0)}, kFirstStepSize, start.dtype(), start.device()));
  const Variable energy(zeros_like(step_size));
  const Variable slope(zeros_like(start));
  const Variable accepted(scalar_beside(start, 0));

  const auto arrive = compile([&](const Tensor& x, const Tensor& position) {
    const ChainState state = ChainState::at(bridge(position), x);
    energy.assign(state.energy);
    slope.assign(state.slope);
  });
  const auto advance = compile([&](const Tensor& x, const Tensor& position, const Tensor& gain) {
    const ChainState next =
        hamiltonian_move(bridge(position), {x, energy, slope}, step_size, leapfrogs, generator.next());
    energy.assign(next.energy);
    slope.assign(next.slope);
    step_size.assign(adapted_step_size(step_size, next.acceptance, leapfrogs, gain));
    accepted.assign(accepted + where(gain > 0, 0, mean(next.acceptance)));
    return Tensors{next.x, watched(next)};
  });

  Tensors trace;
  const auto move = [&](const Tensor& x, int64_t step) {
    const auto settled = static_cast<double>(step - crossing);
    const Tensor position =
        scalar_beside(x, step < crossing ? static_cast<double>(step) / static_cast<double>(crossing) : 1);
    const double gain = step >= adapting ? 0 : 0.5 / (1 + std::max(0.0, settled) / 4);
    if (step <= crossing) arrive(x, position);
    const Tensors results = advance(x, position, scalar_beside(x, gain));
    if (step >= std::max(adapting, steps - kMostWatchedSteps)) trace.push_back(results[1]);
    return results[0];
  };
  const Tensor x = run_chains(std::move(start), steps, move, on_progress);
  const int64_t draws = (steps - adapting) * x.size(0);
  return {x,
          {accepted.value().item() / static_cast<double>(steps - adapting), mean(step_size).item(), draws,
           static_cast<double>(draws) * effective_share(trace)}};
}

}  // namespace lehr
