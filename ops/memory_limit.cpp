#include <lehr/ops/memory_limit.h>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace lehr {
namespace {

size_t find_limit() {
  auto least = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) least = std::min<size_t>(least, limit.rlim_cur);
  }
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    // The limits of the groups above hold too.
    std::string folder =
        (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory") + line.substr(line.find(":/") + 1);
    for (; folder != "/sys/fs"; folder.resize(folder.rfind('/'))) {
      std::ifstream file(folder + (unified ? "/memory.max" : "/memory.limit_in_bytes"));
      if (size_t limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace

size_t memory_limit() {
  static const size_t limit = find_limit();
  return limit;
}

size_t resident_memory() {
  size_t reserved = 0;
  size_t resident = 0;
  size_t of_files = 0;
  std::ifstream("/proc/self/statm") >> reserved >> resident >> of_files;
  return (resident - of_files) * sysconf(_SC_PAGESIZE);
}

}  // namespace lehr
