#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace lehr {

// While one lives, it collects the time of every kernel that runs on any thread. Kernels that run side by
// side each count in full, so the total can exceed the time on the clock.
class Profile {
 public:
  Profile();
  ~Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  static Profile* current();

  void time(const std::string& label, double flops, double bytes, const std::function<void()>& work);

  // Of all products and convolutions so far, if done the plain way.
  double flops() const;

  // The slowest kernels first.
  std::string table(size_t most_rows = 70) const;

 private:
  struct Total {
    double seconds = 0;
    double flops = 0;
    double bytes = 0;
    long calls = 0;
  };

  Profile* previous_;
  mutable std::mutex mutex_;
  std::map<std::string, Total> totals_;
};

}  // namespace lehr
