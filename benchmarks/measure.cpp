#include <lehr/benchmarks/measure.h>

#include <lehr/ops/cpu/isa.h>
#include <lehr/ops/cpu/threads.h>
#include <lehr/ops/stopwatch.h>

#include <numeric>

namespace lehr {

double time_call(const std::function<void()>& call, double budget) {
  call();
  const Stopwatch once;
  call();
  // Quick calls are timed in runs, so that the clock's own cost does not count.
  const int run = std::clamp(static_cast<int>(2e-4 / once.seconds()), 1, 1000);
  std::vector<double> times;
  for (const Stopwatch all; times.size() < 3 || all.seconds() < budget;) {
    const Stopwatch watch;
    for (int i = 0; i < run; ++i) call();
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
