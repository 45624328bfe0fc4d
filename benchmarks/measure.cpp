#include <lehr/benchmarks/measure.h>

#include <lehr/autodiff/shaping.h>
#include <lehr/ops/cpu/peak.h>
#include <lehr/ops/cpu/threads.h>
#include <lehr/ops/stopwatch.h>

#include <numeric>

namespace lehr {

Tensor excerpt_of(const Tensor& result) {
  return slice(reshape(result, {-1}), 0, 0, result.size(), result.size() / 4096 | 1).to(Device::cpu);
}

double time_call(const std::function<void()>& call, double budget) {
  call();
  synchronize();
  const Stopwatch once;
  call();
  // Quick calls are timed in runs, so that the clock's own cost does not count.
  // A GPU's runs are longer, so that the host works ahead of it as it does in training.
  synchronize();
  const double run_seconds = default_device() == Device::cuda ? std::min(budget / 3, 0.1) : 2e-4;
  const int run = std::clamp(static_cast<int>(run_seconds / once.seconds()), 1, 1000);
  std::vector<double> times;
  for (const Stopwatch all; times.size() < 3 || all.seconds() < budget;) {
    const Stopwatch watch;
    for (int i = 0; i < run; ++i) call();
    synchronize();
    times.push_back(watch.seconds() / run);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

MachineLimits measure_machine() {
  const int threads = thread_count();
  std::vector<double> flops(threads);
  for (int attempt = 0; attempt < 3; ++attempt) {
    cpu::parallel_for(threads, threads,
                      [&](int64_t task) { flops[task] = std::max(flops[task], cpu::measure_peak_flops()); });
  }
  constexpr int64_t kFloats = 1 << 24;
  const std::vector<float> from(kFloats, 1);
  std::vector<float> to(kFloats);
  const auto copy = [&](int64_t begin, int64_t end) {
    std::copy(&from[begin], from.data() + end, &to[begin]);
  };
  const double seconds = time_call([&] { cpu::parallel_ranges(threads, kFloats, 1, copy); }, 0.1);
  return {std::reduce(flops.begin(), flops.end()), 2 * sizeof(float) * kFloats / seconds};
}

}  // namespace lehr
