#include <lehr/models/inference/log_z.h>

#include <lehr/autodiff/compile.h>
#include <lehr/autodiff/functions.h>
#include <lehr/models/samplers/hamiltonian.h>

#include <cmath>
#include <numbers>

namespace lehr {
namespace {

// The log of the mean importance weight.
LogZEstimate estimate_from(const Tensor& log_weights) {
  const auto chains = static_cast<double>(log_weights.size());
  const double value = logsumexp(log_weights).item() - std::log(chains);
  return {value, std::sqrt(variance(exp(log_weights - value)).item() / chains),
          std::sqrt(variance(log_weights).item())};
}

// The energies (1 − β)·E₀ + β·E, from a normalised Gaussian E₀ to E.
class Annealer {
 public:
  Annealer(Energy energy, const Tensor& data, const Key& key, const ImportanceSampling& options)
      : energy_(std::move(energy)),
        options_(options),
        centre_(mean(data, 0, Keep::dims)),
        scale_(sqrt(variance(data, 0, Keep::dims) + kSigma0 * kSigma0)),
        generator_(key),
        move_([this](const Tensor& x, const Tensor& beta, const Tensor& h) { return move(x, beta, h); }, {}) {
  }

  // A run of its own chooses them, since a step size that followed the chains would bias their weights.
  void choose_step_sizes() {
    Tensor x = from_gaussian();
    Tensor h = scalar_beside(x, kSigma0);
    step_sizes_ = {h};
    for (int64_t rung = 1; rung <= options_.steps; ++rung) {
      step_sizes_.push_back(h);
      const Tensors moved = step(x, rung);
      x = moved[0];
      h = adapted_step_size(h, moved[2], best_acceptance(options_.leapfrogs), scalar_beside(x, 0.5));
    }
  }

  LogZEstimate forward() { return estimate_from(-work(from_gaussian(), 0, 1)); }

  LogZEstimate reverse(Tensor x) {
    for (int64_t i = 0; i < options_.settling_steps(); ++i) x = step(x, options_.steps)[0];
    LogZEstimate inverse = estimate_from(-work(x, options_.steps, -1));
    inverse.value = -inverse.value;
    return inverse;
  }

 private:
  double beta(int64_t rung) const {
    return std::pow(static_cast<double>(rung) / static_cast<double>(options_.steps), 3);
  }

  Tensor gaussian(const Tensor& x) const {
    return sum(square((x - centre_) / scale_) + log(2 * std::numbers::pi * square(scale_)), feature_axes(x)) /
           2;
  }

  Tensor from_gaussian() const {
    return centre_ +
           scale_ * normal(centre_.shape().with(0, options_.chains), generator_.next(), centre_.dtype());
  }

  // The chains after a move, E − E₀ before it, and the acceptance rate.
  Tensors move(const Tensor& x, const Tensor& beta, const Tensor& h) const {
    const Energy between = [&](const Tensor& y) { return (1 - beta) * gaussian(y) + beta * energy_(y); };
    const ChainState next =
        hamiltonian_move(between, ChainState::at(between, x), h, options_.leapfrogs, generator_.next());
    return {next.x, energy_(x) - gaussian(x), mean(next.acceptance)};
  }

  Tensors step(const Tensor& x, int64_t rung) {
    Tensors moved = move_(x, scalar_beside(x, beta(rung)), step_sizes_[rung]);
    if (++done_ % 100 == 0) check_bounded(moved[0], fmt::format("step {}", done_));
    if (options_.on_progress) options_.on_progress(done_);
    return moved;
  }

  // How much each chain's energy rose through the changes of β, on its way from one end to the other.
  Tensor work(Tensor x, int64_t rung, int64_t direction) {
    Tensor total = full({x.size(0)}, 0, DType::f64, x.device());
    for (int64_t i = 0; i < options_.steps; ++i, rung += direction) {
      const Tensors moved = step(x, rung + direction);
      total = total + (beta(rung + direction) - beta(rung)) * cast(moved[1], DType::f64);
      x = moved[0];
    }
    return total;
  }

  Energy energy_;
  ImportanceSampling options_;
  Tensor centre_;
  Tensor scale_;
  Generator generator_;
  CompiledFunction<Tensors(const Tensor&, const Tensor&, const Tensor&)> move_;
  Tensors step_sizes_;  // for each rung
  int64_t done_ = 0;
};

}  // namespace

LogZ estimate_log_z(const Energy& energy, const Tensor& data, const Key& key,
                    const ImportanceSampling& options) {
  require(options.chains >= 2 && options.steps >= 1,
          "log Z needs at least 2 chains and 1 step, not {} and {}", options.chains, options.steps);
  require(data.rank() > 1 && data.size() > 0, "log Z needs a batch of data, not shape {}", data.shape());
  std::vector<int64_t> rows;
  for (int64_t chain = 0; chain < options.chains; ++chain)
    rows.push_back(chain * data.size(0) / options.chains);
  Annealer annealer(energy, data, key, options);
  annealer.choose_step_sizes();
  return {annealer.forward(), annealer.reverse(take(data, Tensor::from(rows, {options.chains})))};
}

}  // namespace lehr
