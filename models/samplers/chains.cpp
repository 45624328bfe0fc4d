#include <lehr/models/samplers/chains.h>

#include <lehr/autodiff/functions.h>

namespace lehr {

void check_bounded(const Tensor& x, std::string_view when) {
  constexpr double kFarthest = 1e4;
  const double farthest = x.size() > 0 ? max(abs(x)).item() : 0;
  if (farthest <= kFarthest) return;
  throw Diverged(
      fmt::format("the sampler diverged: by {} a value had reached {:.3g}. Train the model longer, or "
                  "with a higher `sigma-max`",
                  when, farthest));
}

Tensor run_chains(Tensor x, int64_t steps, const std::function<Tensor(const Tensor&, int64_t)>& move,
                  const OnProgress& on_progress) {
  constexpr int64_t kStepsBetweenChecks = 100;
  for (int64_t done = 1; done <= steps; ++done) {
    x = move(x, done - 1);
    if (done % kStepsBetweenChecks == 0 || done == steps) check_bounded(x, fmt::format("step {}", done));
    if (on_progress) on_progress(done);
  }
  return x;
}

Tensor scalar_beside(const Tensor& x, double value) { return full({}, value, x.dtype(), x.device()); }

}  // namespace lehr
