#pragma once

#include <lehr/ops/stopwatch.h>

#include <cstdint>
#include <memory>
#include <string>

namespace lehr {

// Shows on standard error how far a job is and how long it has left: a bar on a terminal, plain lines
// elsewhere.
class Progress {
 public:
  Progress(std::string job, std::int64_t total, std::int64_t already_done = 0);
  ~Progress();

  void update(std::int64_t done, const std::string& note = "");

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
