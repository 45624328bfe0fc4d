#pragma once

#include <lehr/ops/stopwatch.h>

#include <cstdint>
#include <memory>
#include <string>

namespace lehr {

// A line on standard error. A closed terminal or a full log is no reason to stop, so this never fails.
void tell(const std::string& line);

// Shows on standard error how far a job is and how long it has left: a bar on a terminal, plain lines
// elsewhere. A job that is over in a moment shows nothing.
class Progress {
 public:
  Progress(std::string job, std::int64_t total, std::int64_t already_done = 0);
  ~Progress();

  void update(std::int64_t done, const std::string& note = "");
  // A line of its own, above the bar.
  void remark(const std::string& line) const;

 private:
  struct Bar;

  std::string job_;
  std::int64_t total_;
  std::int64_t first_;
  Stopwatch watch_;
  double last_shown_ = 0;
  std::unique_ptr<Bar> bar_;
};

}  // namespace lehr
