#pragma once

#include <lehr/models/files/file_io.h>

#include <csignal>
#include <map>

namespace lehr {

// A signal asked the process to end, and its work has been saved.
struct Interrupted : Error {
  Interrupted(int number, const std::string& message, Path folder = {})
      : Error(message), signal(number), run(std::move(folder)) {}
  int signal;
  Path run;  // to be resumed
};

// While one lives, SIGINT, SIGTERM and SIGHUP are noted instead of ending the process, and SIGPIPE is
// ignored.
class DeferredSignals {
 public:
  DeferredSignals();
  ~DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

  // The last one's number, or 0.
  static int received();

 private:
  std::map<int, struct sigaction> earlier_;
};

}  // namespace lehr
