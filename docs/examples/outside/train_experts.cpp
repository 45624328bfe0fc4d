// A training program with two energies, an objective and a sampler of its own.

#include <lehr/lehr.h>

using namespace lehr;

// A field of experts (Roth and Black): each filter's response is unlikely to be large.
struct Experts {
  Experts(const Parameters& parameters, const Architecture& architecture)
      : filters(parameters / "filters", image_shape(architecture)[2], architecture.width, 5),
        strengths(parameters.add("strengths", zeros({architecture.width}))) {}

  Tensor operator()(const Tensor& x) const {
    return sum(softplus(strengths) * log1p(square(filters(x) / kSigma0)), feature_axes(x));
  }

  Conv2d filters;
  Variable strengths;
};

// Two convolutions, between which the noise level and the class scale and shift each channel.
Energy build_shallow(const Parameters& parameters, const Architecture& architecture) {
  const int64_t channels = image_shape(architecture)[2];
  const Embedding embed(parameters / "embedding", architecture);
  const Conv2d first(parameters / "first", channels, architecture.width);
  const Modulation modulate(parameters / "first", architecture, architecture.width);
  const ToImage last(parameters / "last", architecture.width, channels);
  const auto net = [=](const Tensor& u, const Condition& condition) {
    return last(silu(modulate(first(u), embed(condition))));
  };
  return preconditioned(net, architecture);
}

// Denoising score matching, with absolute errors in place of squared ones.
Tensor absolute_loss(const Energy& energy, const Tensor& clean, const Key& key) {
  const Tensor noisy = clean + kSigma0 * normal_like(clean, key);
  return mean(abs(denoising_jump(energy, noisy) - clean));
}

// Random-walk Metropolis.
ChainState random_walk(const Energy& energy, const ChainState& from, const Tensor& step_size,
                       const Key& key) {
  const Tensor proposal = from.x + per_example(step_size, from.x) * normal_like(from.x, key);
  const ChainState to = ChainState::at(energy, proposal);
  return metropolis(from, to, from.energy - to.energy, key.fold(0));
}

int main(int argc, char** argv) {
  register_energy({"shallow", "two convolutions", build_shallow, {"noise input", "classes"}});
  register_objective("absolute", "denoising by absolute error", SingleScale{kSigma0}, absolute_loss);
  register_sampler("walk", "random-walk Metropolis", {.step = random_walk, .acceptance = 0.234});
  return run_training_program(argc, argv, energy_kind<Experts>("experts", "a field of experts"));
}
