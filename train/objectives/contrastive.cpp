#include <lehr/train/objectives/contrastive.h>

#include <lehr/autodiff/functions.h>
#include <lehr/models/samplers/hamiltonian.h>

#include <cmath>

namespace lehr {
namespace {

constexpr double kRestartChance = 0.02;  // so that no chain stays lost where the energy is flat
constexpr double kFirstStepSize = 0.05;

Tensor own_part(const Variable& whole, const Tensor& batch, const Key& key) {
  return key.part() ? take(whole, places_in(batch, key)) : whole.value();
}

void store_part(const Variable& whole, const Tensor& part, const Key& key) {
  if (!key.part()) return whole.assign(part);
  const Tensor places = per_example(places_in(part, key), part);
  whole.assign(scatter_add(whole, places, part - own_part(whole, part, key), 0));
}

}  // namespace

Objective pcd(const Parameters& state, const Shape& batch, int64_t steps, const Support& support) {
  require(steps >= 0 && steps <= 200, "`chain-steps` must be from 0 to 200, not {}", steps);
  const Variable chains = state.add("chains", zeros(batch));
  const Variable step_sizes = state.add("step_sizes", zeros({batch[0]}));  // 0 until the first call

  return [=](const Energy& energy, const Tensor& clean, const Key& key) {
    const Tensor earlier = own_part(step_sizes, clean, key);
    const Tensor restarts = (earlier == 0) | (uniform(earlier.shape(), key) < kRestartChance);
    const Tensor of_data = energy(clean);
    Tensor fresh = clean;
    if (support.is_known()) {
      const Tensor anywhere = support.at(uniform(clean.shape(), key.fold(-1)));
      fresh = where(per_example(energy(anywhere) < of_data, clean), anywhere, clean);
    }
    const Tensor start = where(per_example(restarts, clean), fresh, own_part(chains, clean, key));

    ChainState chain = ChainState::at(energy, start);
    Tensor step_size = where(earlier == 0, kFirstStepSize, earlier);
    Tensor accepted = zeros_like(step_size);
    for (int64_t step = 0; step < steps; ++step) {
      chain = hamiltonian_move(energy, chain, step_size, 1, key.fold(step));
      accepted = accepted + chain.acceptance / static_cast<double>(steps);
    }
    if (steps > 0)
      step_size = clamp(adapted_step_size(step_size, accepted, best_acceptance(1), scalar(0.1)), 1e-6, 1e3);

    // Far more than chance allows. Such a chain is stuck, and raising its energy further would never end.
    const double hopeless = 20 + 4 * std::sqrt(batch.without(0).product());
    const Tensor stuck = chain.energy - of_data > hopeless;
    const Tensor last = stop_gradient(where(per_example(stuck, clean), clean, chain.x));

    store_part(step_sizes, step_size, key);
    store_part(chains, last, key);
    return mean(of_data - energy(last));
  };
}

ObjectiveKind pcd_objective() {
  const Option chain_steps{"chain-steps", 20, "MALA steps in each step of pcd"};
  const auto build = [=](const ObjectiveSettings& settings, const Parameters& state) {
    return pcd(state, settings.architecture.example.inserted(0, settings.batch),
               chain_steps.in<int64_t>(settings.options), settings.support);
  };
  return {"pcd", "persistent contrastive divergence", Teaches::density, build, {chain_steps}};
}

}  // namespace lehr
