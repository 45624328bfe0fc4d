#include <lehr/ops/backend.h>
#include <support/testing.h>

namespace lehr::testing {
namespace {

Tensor bowl(const Tensor& x) { return squared_norm(x, 1) / 2; }

// x ← x − h·∇E + √(2h)·ε, in the usual parametrisation.
Tensor run_chains(double h, int steps) {
  return langevin(bowl, zeros({20'000, 1}), std::sqrt(2 * h), std::vector<double>(steps, 1), Key(0));
}

TEST_CASE("Langevin reaches the variance of its discretisation") {
  for (const double h : {0.1, 1.0}) {
    CHECK(variance(run_chains(h, 200)).item() == near(1 / (1 - h / 2), 4 * std::sqrt(2.0 / 20'000)));
  }
}

TEST_CASE("too long a step is reported as divergence") {
  CHECK_REFUSED(run_chains(2.5, 200), "the sampler diverged");
}

TEST_CASE("memory stays flat over 10,000 steps, eager and compiled") {
  constexpr int kSteps = 10'000;
  const size_t baseline = memory_use().live_bytes;
  std::vector<size_t> levels;
  const auto watch = [&](int64_t done) {
    if (done % 1000 == 0) levels.push_back(memory_use().live_bytes);
  };
  const auto check_flat = [&] {
    CHECK(std::ranges::count(levels, levels[0]) == kSteps / 1000);
    CHECK(memory_use().live_bytes == baseline);
    levels.clear();
  };
  {
    Tensor x = zeros({8, 2});
    for (int step = 1; step <= kSteps; ++step) {
      x = langevin_step(bowl, x, 0.1, scalar(1), Key(step));
      watch(step);
    }
  }
  check_flat();
  langevin(bowl, zeros({8, 2}), 0.1, std::vector<double>(kSteps, 1), Key(0), watch);
  check_flat();
}

TEST_CASE("the schedule is the paper's, at any length") {
  const std::vector<double> paper = annealing_schedule();
  CHECK(paper[499] == 100);
  CHECK(paper[1499] == near(10));
  CHECK(paper[2499] == 1);
  CHECK(paper[2599] == 0.5);
  CHECK(paper.back() == 0);
  CHECK(annealing_schedule(27)[14] == paper[1499]);
}

TEST_CASE("chains stay within the noise range that a model was trained on") {
  // Beyond a distance of 1.5 this energy falls away, as a network's may where it has seen no data.
  register_energy({"crater", "", [](const Parameters&, const Architecture&) -> Energy {
                     return [](const Tensor& x) { return bowl(x / kSigma0) - sum(pow(x, 4), 1) / 0.09; };
                   }});
  Model model({"crater", {1}}, Parameters(Key(0)));
  CHECK_REFUSED(draw_samples(model, 100, Key(1), {"langevin", 300}), "the sampler diverged");
  model.parametrization = Multiscale{{0.1, 0.2}};
  CHECK(max(abs(draw_samples(model, 100, Key(1), {"langevin", 300}).values)).item() < 0.05);
}

TEST_CASE("a single-scale model is used on the scale of its own noise level") {
  // The ideal energy for data that is all at 3, smoothed by noise of level σ.
  register_energy({"point", "", [](const Parameters&, const Architecture& architecture) -> Energy {
                     const double sigma = 0.1 * static_cast<double>(architecture.width);
                     return [sigma](const Tensor& x) { return bowl((x - 3) / sigma); };
                   }});
  const Model multiscale({"point", {2}, 1}, Parameters(Key(0)));
  Model single({"point", {2}, 6}, Parameters(Key(0)));
  single.parametrization = SingleScale{0.6};
  for (const Model& model : {multiscale, single}) {
    CHECK_CLOSE(denoise(model, normal({5, 2}, Key(1))), full({5, 2}, 3), 1e-5);
    CHECK_CLOSE(draw_samples(model, 5, Key(2), {"langevin", 100}).values, full({5, 2}, 3), 1e-5);
  }
}

}  // namespace
}  // namespace lehr::testing
