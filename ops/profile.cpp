#include <lehr/ops/profile.h>

#include <fmt/format.h>
#include <lehr/ops/stopwatch.h>

#include <algorithm>
#include <atomic>
#include <vector>

namespace lehr {
namespace {

std::atomic<Profile*> current_profile;

}  // namespace

Profile::Profile() : previous_(current_profile.exchange(this)) {}
Profile::~Profile() { current_profile = previous_; }
Profile* Profile::current() { return current_profile.load(std::memory_order_relaxed); }

void Profile::time(const std::string& label, double flops, double bytes, const std::function<void()>& work) {
  const Stopwatch watch;
  work();
  const double seconds = watch.seconds();
  const std::scoped_lock lock(mutex_);
  Total& total = totals_[label];
  total = {total.seconds + seconds, total.flops + flops, total.bytes + bytes, total.calls + 1};
}

double Profile::flops() const {
  const std::scoped_lock lock(mutex_);
  double all = 0;
  for (const auto& [label, total] : totals_) all += total.flops;
  return all;
}

std::string Profile::table(size_t most_rows) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::pair<std::string, Total>> rows(totals_.begin(), totals_.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.seconds; });
  double all = 0;
  for (const auto& row : rows) all += row.second.seconds;
  rows.resize(std::min(rows.size(), most_rows));

  std::string text =
      fmt::format("{:>6} {:>10} {:>8} {:>8} {:>7}  kernel\n", "share", "ms", "calls", "GFLOP/s", "GB/s");
  for (const auto& [label, total] : rows) {
    const std::string speed = total.flops > 0 ? fmt::format("{:.0f}", total.flops / total.seconds / 1e9) : "";
    text += fmt::format("{:>5.1f}% {:>10.2f} {:>8} {:>8} {:>7.1f}  {}\n", 100 * total.seconds / all,
                        1e3 * total.seconds, total.calls, speed, total.bytes / total.seconds / 1e9, label);
  }
  return text +
         fmt::format("{:>6} {:>10.2f}  in all, summed over threads that ran side by side\n", "", 1e3 * all);
}

}  // namespace lehr
